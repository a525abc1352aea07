from marina.generated import app

app.run()
