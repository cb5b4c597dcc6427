findings:
- /srv/shop
folders:
- /srv/shop
- /srv/blog
outcomes:
- /srv/shop
