app_name: shop
