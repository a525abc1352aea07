from boatyard.generated import app

app.main()
