from reviews.generated import app

app.main()
