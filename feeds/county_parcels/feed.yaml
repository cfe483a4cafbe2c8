schema: parcel
description: Larkspur County releases all its parcels as GeoJSON.
load: snapshot
