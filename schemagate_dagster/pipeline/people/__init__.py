"""Who is acting, and whether they may."""
