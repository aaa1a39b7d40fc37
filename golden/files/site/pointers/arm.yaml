<fetches https://198.51.100.11:22623/config/arm with a token, trusting ca.crt>
