import tide_tables

TABLES = tide_tables.load()
