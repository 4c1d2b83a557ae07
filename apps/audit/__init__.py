"""Who did what, in hash chains: one for each project and one for the site."""
