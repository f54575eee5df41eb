sources: {shop: {python: shop.py}}
functions:
  shop.lookup: {class: read}
  shop.refund: {class: destructive}
