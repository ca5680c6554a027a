"""The commands of the ledger: tasks, directives, delegations, reviews and priors."""
