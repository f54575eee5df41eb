sources:
  weather:
    openapi: openapi/weather.yaml
    credentials: {api_key: WEATHER_KEY}
  billing:
    openapi: openapi/billing.yaml
    credentials: {login: BILLING_LOGIN}
  chat:
    openapi: openapi/chat.yaml
    credentials: {token: CHAT_TOKEN}
