"""Plans for people: as a picture, and as tables that go to a spreadsheet and come back.

`record` says what is shown of a review or a run. `page` lays out the picture, with the plan from `drawing`
and the plots from `charts`. `table` turns a plan into rows for CSV and pandas, and `reading` turns them back.
Under both, `cells` knows what a spreadsheet does to a value, and `sheet` how it saves a file.
"""
