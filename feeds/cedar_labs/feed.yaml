schema: invoice
description: Cedar Laboratory Supply sends a workbook, a sheet for each site.
