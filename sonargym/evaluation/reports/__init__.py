"""Reports of an evaluation: tables, figures, files and videos."""
