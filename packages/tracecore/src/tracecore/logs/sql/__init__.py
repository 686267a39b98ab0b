"""A log in a database, through SQLAlchemy.

`tables` is the layout, and `backend` does all that is the same in every database. `sqlite` and `postgres`
add what is particular to each. `sqlite_connection` notices when SQLite's files are replaced under it.
"""
