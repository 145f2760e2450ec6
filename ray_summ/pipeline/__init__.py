"""The jobs. Only this package imports Ray, and only once a job has work for it."""
