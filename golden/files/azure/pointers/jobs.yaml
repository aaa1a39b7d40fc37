<fetches https://config.shop.example.com:22623/config/jobs with a token, trusting ca.crt>
