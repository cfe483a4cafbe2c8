name: parcel
table: parcels
description: One row for each parcel of land.
owner: land-records
key: [parcel_id]
fields:
  - name: parcel_id
    description: The assessor's parcel number.
  - name: address
    description: Where the parcel is.
    aliases: [situs]
  - name: zone
    description: The zoning district.
    required: true
    allowed_values: [R1, R2, C1, AG]
    aliases: [zonecode]
  - name: acres
    type: number
    description: The parcel's area.
    min: 0
  - name: assessed_value
    type: number
    description: The value of land and buildings.
    unit: usd
    aliases: [assessed]
  - name: geometry
    type: geometry
    description: The parcel's outline.
    required: true
    crs: EPSG:4326
