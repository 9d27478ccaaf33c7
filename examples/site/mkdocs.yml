site_name: Bike workshop
