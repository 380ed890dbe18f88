"""GitHub and Gitea: events come in; comments, statuses and issues go out."""
