from reviews.generated import app

app.run()
