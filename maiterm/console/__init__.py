"""The pages of the admin that span apps."""
