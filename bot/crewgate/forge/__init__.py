"""GitHub and Gitea: events come in; comments, statuses and issues go out.

A folder imports only those before it: `api`, `actions`, `read`, `decide`, `write`, `jobs`.
"""
