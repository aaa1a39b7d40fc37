package kubetest

// Fault is the earlier name of Failure. It goes once no test uses it.
type Fault = Failure
