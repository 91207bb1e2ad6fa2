"""Texts for the real BART. The people and places in them are fiction."""

NOTES = [
    "The projector in room 4B shows a blue screen.",
    "I paid $18.50 for parcel 70412 on 9 June and it has not come. Please send it again.",
    "Can we move Thursday's review to 3 pm?\nDana is at the dentist in the morning.",
]
LONG_NOTE = (
    "Hello, since the update on Monday our tills in the Ashcombe shop freeze whenever a customer "
    "pays with a gift card. The screen goes grey for about 40 seconds, and then the sale is lost "
    "and has to be rung up again. Card and cash payments work as before. We have restarted both "
    "tills twice. Could somebody call me before the weekend, as Saturday is our busiest day?"
)
ARTICLE = (
    "The harbour board of Port Selwick agreed on Wednesday to dredge the channel that leads to the "
    "fish market, which has been too shallow for large boats since a storm in February. The work "
    "will cost £3.7 million and is expected to last eleven months. Until it ends, about 1,250 "
    "tonnes of fish a year will be landed at Carrow, further up the coast, and brought in by "
    "lorry. Traders at the market say that their costs have risen by a fifth since the storm, and "
    "have asked for lower rents. The chair of the board, Imogen Thackray, said that the request "
    "would be discussed in September. A wildlife trust wanted the work delayed until the terns "
    "have finished nesting, but engineers said that winter tides would double the price. The sand "
    "will be used to rebuild the town beach."
)
GERMAN = (
    "Die Gemeinde Oberwiesen erhöht zum 1. April die Gebühren für die Müllabfuhr um 6,5 Prozent. "
    "Ein Haushalt mit vier Personen zahlt künftig 38 Euro mehr im Jahr. Die Bürgermeisterin "
    "begründete den Schritt mit höheren Löhnen und teurem Diesel. Die Gebühren für Wasser sollen "
    "dagegen nicht steigen. Der Gemeinderat berät im Mai über einen Nachlass für Familien."
)
OTHER_ARTICLE = (
    "Apple growers in the Teme valley expect their smallest harvest in twenty years, after a late "
    "frost killed the blossom in April. The growers' association said that orchards on low ground "
    "had lost about 60% of their fruit. Cider makers, who buy most of the valley's apples, plan to "
    "import juice from France until the next harvest. The price of cider apples has already risen "
    "from £140 to £210 a tonne. Several orchards have ordered fans, which stir the air on cold "
    "nights and keep the frost off the trees. The association has asked the government to pay half "
    "of their cost, and expects an answer before the winter."
)
