<a copy of the input>
