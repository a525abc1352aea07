from slipway.generated import app

app.run()
