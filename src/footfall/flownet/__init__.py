"""The flow network of MVFlow (Engilberge et al., WACV 2023). Nothing else imports torch."""
