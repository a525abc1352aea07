from boatyard.generated import app

app.run()
