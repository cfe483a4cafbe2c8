# Model-labelled. Each field is: name: [type, values, description, aliases, paraphrases, foreign headers].
# The matcher is given the name, type, description and aliases, and a list of values as the allowed ones.
# Each decoy is a column that no field wants, with its values.
supplier_invoices:
  fields:
    invoice_number: [string, code, The supplier's number for the invoice, [inv ref], [bill number, document no, invoice id], [Rechnungsnummer, N° facture, Factuurnummer]]
    invoice_date: [date, date, The day on which the invoice was issued, [tax point], [billing date, date issued, raised on], [Rechnungsdatum, Fecha factura, Data fattura]]
    due_date: [date, date, The day by which it must be paid, [pay by], [payment deadline, payable by, maturity], [Fälligkeit, Date d'échéance, Vervaldatum]]
    supplier_name: [string, company, Who sent the invoice, [creditor], [vendor, seller name, billed by], [Lieferant, Fournisseur, Proveedor]]
    product_code: [string, code, The supplier's code for the product, [sku], [item number, part no, catalogue ref], [Artikelnummer, Código producto, Kod produktu]]
    description: [string, text, What was supplied, [narrative], [item details, line text, goods supplied], [Beschreibung, Libellé, Omschrijving]]
    quantity: [integer, count, How many units were supplied, [units], [pieces, qty billed, no of items], [Menge, Quantité, Ilość]]
    unit_price: [number, money, The price of one unit before tax, [rate], [price each, cost per unit, price per item], [Einzelpreis, Prix unitaire, Prezzo unitario]]
    net_amount: [number, money, The line's total before tax, [line total], [amount excl VAT, net value, subtotal], [Nettobetrag, Montant HT, Importe neto]]
    tax_amount: [number, money, The tax on the line, [vat], [sales tax, VAT value, tax charged], [Steuerbetrag, Montant TVA, BTW bedrag]]
    currency: [string, [USD, EUR, GBP], The currency of the amounts, [cur code], [billing currency, denomination], [Währung, Devise, Moneda]]
  decoys: {Approved By: person, Delivery Date: date, Supplier Phone: phone, Tax Rate: percent, Cost Centre: code, Order Number: code, Discount Amount: money, Page: count}
clinical_site_reports:
  fields:
    subject_id: [string, code, The participant's number in the study, [usubjid], [patient number, participant id, screening no], [Patientennummer, ID paciente, Numer pacjenta]]
    site_code: [string, code, The centre that saw the participant, [siteid], [centre number, site no, clinic id], [Prüfzentrum, Code centre, Código sede]]
    visit_date: [date, date, The day of the visit, [svdtc], [date seen, appointment date, assessed on], [Besuchsdatum, Date de visite, Fecha visita]]
    birth_date: [date, date, The participant's date of birth, [dob], [born, birthday, date of birth], [Geburtsdatum, Date de naissance, Data urodzenia]]
    sex: [string, [female, male], Sex at birth, [gender], [patient sex, M/F], [Geschlecht, Sexe, Płeć]]
    weight: [number, mass, Body weight in kilograms, [wt], [body mass, patient weight], [Gewicht, Poids, Peso]]
    systolic_pressure: [integer, pressure, Systolic blood pressure, [sbp], [BP systolic, upper blood pressure, sys BP], [Blutdruck systolisch, Presión sistólica]]
    diastolic_pressure: [integer, pressure, Diastolic blood pressure, [dbp], [BP diastolic, lower blood pressure, dia BP], [Blutdruck diastolisch, Presión diastólica]]
    heart_rate: [integer, pressure, Beats a minute at rest, [hr], [pulse, resting pulse, beats per minute], [Herzfrequenz, Pouls, Hartslag]]
    adverse_event: [string, text, Any harm reported since the last visit, [aeterm], [side effects, AE description, complaint], [Nebenwirkung, Evento adverso]]
    investigator: [string, person, The doctor responsible, [pi], [physician, examined by, study doctor], [Prüfarzt, Médecin, Lekarz]]
  decoys: {Height: mass, Consent Date: date, Site Phone: phone, Visit Number: count, Entered By: person, Respiratory Rate: count, Kit Number: code, Room: count}
retail_lines:
  fields:
    receipt_number: [string, code, The receipt that the line is on, [ticket], [transaction id, basket id, receipt ref], [Bonnummer, N° ticket, Numer paragonu]]
    sale_date: [date, date, The day of the sale, [business date], [sold on, trading day, purchase date], [Verkaufsdatum, Date de vente, Fecha venta]]
    store_id: [string, code, The shop that made the sale, [location], [branch code, outlet no, shop], [Filialnummer, Code magasin, Tienda]]
    barcode: [string, digits, The product's EAN, [gtin], [UPC, scan code, EAN13], [Strichcode, Code-barres, Kod kreskowy]]
    product_name: [string, text, What was sold, [item], [article description, item title, product label], [Artikelbezeichnung, Nom du produit, Nazwa towaru]]
    category: [string, text, The product's group in the range, [merch class], [product group, family, assortment], [Warengruppe, Catégorie, Kategoria]]
    quantity: [integer, count, Units sold, [units], [pieces sold, item count, volume], [Anzahl, Cantidad, Aantal]]
    unit_price: [number, money, The shelf price of one unit, [rsp], [selling price, price each, retail price], [Stückpreis, Precio unitario, Cena jednostkowa]]
    discount: [number, money, The amount taken off the line, [markdown], [price reduction, rebate, savings], [Rabatt, Remise, Sconto]]
    payment_method: [string, [cash, card, voucher], How the customer paid, [tender], [paid with, payment type, tender type], [Zahlungsart, Mode de paiement, Betaalwijze]]
  decoys: {Cashier: person, Loyalty Points: count, Store Manager: person, Expiry Date: date, Margin: percent, Shelf: code, Customer Phone: phone, Cost Price: money}
freight_shipments:
  fields:
    shipment_id: [string, code, The carrier's number for the shipment, [pro number], [consignment no, tracking number, load id], [Sendungsnummer, N° expédition, Numer przesyłki]]
    carrier: [string, company, Who moves the goods, [scac name], [haulier, transport company, trucking firm], [Spediteur, Transporteur, Przewoźnik]]
    consignee: [string, company, Who receives the goods, [ship to], [receiver, recipient name, deliver to], [Empfänger, Destinataire, Odbiorca]]
    origin_city: [string, city, Where the goods were collected, [pol], [from city, pickup town, loading place], [Abgangsort, Ville d'origine, Ciudad origen]]
    destination_city: [string, city, Where the goods are delivered, [pod], [to city, delivery town, unloading place], [Zielort, Ville de destination, Ciudad destino]]
    ship_date: [date, date, The day on which the goods left, [atd], [dispatched on, departure date, pickup date], [Versanddatum, Date d'expédition, Data spedizione]]
    delivery_date: [date, date, The day on which the goods arrived, [ata], [delivered on, arrival date, received], [Lieferdatum, Fecha entrega, Leverdatum]]
    gross_weight: [number, mass, Weight with packaging, [gw], [total weight, mass, weight], [Bruttogewicht, Poids brut, Peso lordo]]
    package_count: [integer, count, How many packages, [pkgs], [number of parcels, cartons, handling units], [Anzahl Pakete, Nombre de colis, Aantal colli]]
    freight_cost: [number, money, What the carrier charged, [linehaul], [shipping charge, carriage fee, transport price], [Frachtkosten, Coste flete, Vrachtkosten]]
    transport_mode: [string, [air, sea, road, rail], How the goods travel, [mot], [shipping method, mode, modality], [Transportart, Mode de transport]]
  decoys: {Driver: person, Net Weight: mass, Booking Date: date, Seal Number: code, Insured Value: money, Carrier Phone: phone, Dock: count, Fuel Share: percent}
