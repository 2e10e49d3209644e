"""The simulated city's 426 kinds of venue, in 20 clusters, the most visited of each first."""

VENUES = {
    "Fast food": (
        "Fast food restaurant, Burger joint, Fried chicken shop, Pizza place, Kebab shop, Fish "
        "and chip shop, Sandwich shop, Hot dog stand, Taco stand, Burrito bar, Wing shop, Food "
        "court, Food truck, Pie shop, Noodle takeaway, Snack kiosk, Drive-through, Falafel stand,"
        " Bagel shop, Milkshake bar, All-day diner, Pasty shop"
    ),
    "Pubs and bars": (
        "Pub, Bar, Cocktail bar, Wine bar, Sports bar, Beer garden, Whisky bar, Gastropub, "
        "Brewery, Gin bar, Hotel bar, Rooftop bar, Dive bar, Cider house, Taproom, Sake bar, "
        "Champagne bar, Piano bar, Off-licence, Beer shop, Wine shop, Distillery"
    ),
    "Night life": (
        "Nightclub, Jazz club, Comedy club, Karaoke bar, Rock club, Casino, Lounge, Shisha bar, "
        "Cabaret, Dance hall, Pool hall, Bingo hall, Betting shop, Social club, Salsa club, Night"
        " market, Arcade, Speakeasy, Live music venue, Tobacconist"
    ),
    "Clothes": (
        "Clothing store, Women's store, Men's store, Shoe store, Lingerie store, Boutique, "
        "Department store, Jewellery store, Accessories store, Kids' store, Vintage store, Bridal"
        " shop, Tailor, Hat shop, Handbag store, Outlet store, Shopping centre, Watch shop, "
        "Charity shop, Denim store, Knitwear shop, Perfume shop"
    ),
    "Groceries": (
        "Supermarket, Corner shop, Greengrocer, Butcher, Fishmonger, Farmers' market, "
        "Delicatessen, Cheese shop, Health food store, Organic grocer, Street market, Discount "
        "store, Frozen food store, Spice shop, Newsagent, Wholesaler, Fruit stall, Refill shop, "
        "Asian grocer, Polish grocer, Farm shop"
    ),
    "Cafés": (
        "Coffee shop, Café, Tea room, Bakery, Dessert shop, Ice cream shop, Cupcake shop, "
        "Doughnut shop, Juice bar, Bubble tea shop, Crêperie, Patisserie, Chocolate shop, Sweet "
        "shop, Frozen yoghurt shop, Brunch spot, Coffee cart, Waffle house, Salad bar, Soup bar, "
        "Coffee roaster"
    ),
    "Asian food": (
        "Chinese restaurant, Indian restaurant, Thai restaurant, Sushi restaurant, Malaysian "
        "restaurant, Vietnamese restaurant, Korean restaurant, Japanese restaurant, Dim sum "
        "restaurant, Ramen bar, Pakistani restaurant, Nepalese restaurant, Sri Lankan restaurant,"
        " Indonesian restaurant, Taiwanese restaurant, Filipino restaurant, Dumpling house, "
        "Hotpot restaurant, Bangladeshi restaurant, Burmese restaurant, Tibetan restaurant, "
        "Afghan restaurant"
    ),
    "Dining out": (
        "Italian restaurant, French restaurant, Steakhouse, Tapas bar, Greek restaurant, Turkish "
        "restaurant, Seafood restaurant, Lebanese restaurant, Mexican restaurant, Bistro, "
        "Portuguese restaurant, Brazilian restaurant, Caribbean restaurant, Ethiopian restaurant,"
        " Moroccan restaurant, Peruvian restaurant, German restaurant, Persian restaurant, "
        "Vegetarian restaurant, Brasserie, Oyster bar, Carvery, Nordic restaurant, Argentinian "
        "restaurant"
    ),
    "Fitness": (
        "Gym, Yoga studio, Swimming pool, Pilates studio, Climbing wall, Boxing gym, Dance "
        "studio, Spin studio, Martial arts school, Leisure centre, Running track, Weights room, "
        "Squash court, Badminton hall, Trampoline park, Gymnastics club, Sports shop, Bike shop, "
        "Lido, Outdoor gym, Fencing club"
    ),
    "Field sports": (
        "Football pitch, Stadium, Tennis court, Cricket ground, Rugby club, Golf course, "
        "Basketball court, Hockey pitch, Skate park, Ice rink, Bowling green, Rowing club, "
        "Sailing club, Riding school, Racecourse, Netball court, Velodrome, Driving range, "
        "Archery range, Volleyball court"
    ),
    "Parks": (
        "Park, Garden, Playground, Footpath, Nature reserve, Riverside, Woodland, Lake, Dog park,"
        " Allotment, Botanic garden, Canal towpath, Viewpoint, City farm, Common, Picnic area, "
        "Beach, Campsite, Wetland, Orchard, Zoo, Boating pond"
    ),
    "Culture": (
        "Museum, Art gallery, Theatre, Cinema, Concert hall, Bookshop, Opera house, Record shop, "
        "Science museum, History museum, Arts centre, Sculpture trail, Planetarium, Ballet "
        "theatre, Poetry club, Craft studio, Antique shop, Music shop, Photo gallery, Open-air "
        "theatre, Art supplies shop"
    ),
    "Offices": (
        "Office, Co-working space, Bank, Conference centre, Meeting room, Staff canteen, Start-up"
        " hub, Law firm, Advertising agency, Design studio, Stock exchange, Insurance office, "
        "Accountant, Newsroom, Television studio, Business park, Print shop, Stationer, "
        "Recruitment agency, Estate agent, Call centre"
    ),
    "Study": (
        "University, Library, Lecture theatre, Student hall, College, Student union, Laboratory, "
        "Classroom, College canteen, Language school, Medical school, Art school, Music school, "
        "Law school, Business school, Study room, Campus lawn, Secondary school, Evening class, "
        "Exam hall, Campus bookshop"
    ),
    "Public transport": (
        "Train station, Metro station, Bus stop, Tram stop, Bus station, Platform, Ferry pier, "
        "Cycle hire dock, Taxi rank, Coach station, Ticket office, Light railway, Night bus, "
        "Waiting room, Footbridge, Underpass, Cable car, Bike park, River bus, Station kiosk"
    ),
    "Driving": (
        "Petrol station, Car park, Car wash, Garage, Motorway services, Car dealer, Tyre shop, "
        "Car hire, Charging point, Retail park, DIY store, Garden centre, Furniture store, Self "
        "storage, Builders' merchant, Recycling centre, Warehouse, Toll bridge, Driving school, "
        "Motorbike shop, Lorry park"
    ),
    "Travel": (
        "Hotel, Airport terminal, Hostel, Monument, Souvenir shop, Palace, Castle, Airport "
        "lounge, Bed and breakfast, Tourist office, Bureau de change, Sightseeing bus, "
        "Observation deck, Aquarium, Theme park, Plaza, Duty-free shop, Departure gate, Cruise "
        "terminal, Left luggage, Waxworks"
    ),
    "Health care": (
        "Pharmacy, Doctor's surgery, Hospital, Dentist, Optician, Physiotherapist, Walk-in "
        "clinic, Care home, Emergency department, Hearing centre, Chiropodist, Counsellor, Blood "
        "donor centre, Maternity unit, Osteopath, Day centre, Mobility shop, Eye clinic, "
        "Dietitian, Vaccination centre, Hospice"
    ),
    "Community": (
        "Church, Community centre, Mosque, Post office, Town hall, Primary school, Nursery, "
        "Temple, Synagogue, Gurdwara, Youth club, Job centre, Food bank, Police station, "
        "Courthouse, Advice centre, Cemetery, Scout hut, Polling station, Fire station, Housing "
        "office"
    ),
    "Errands": (
        "Hair salon, Barber, Nail salon, Launderette, Dry cleaner, Spa, Cosmetics shop, Tattoo "
        "parlour, Tanning salon, Phone shop, Electronics store, Florist, Pet shop, Vet, Gift "
        "shop, Toy shop, Cobbler, Locksmith, Parcel locker, Cash machine, Card shop, Massage "
        "studio"
    ),
}

# The clusters that each simulated lifestyle favours, the strongest first.
LIFESTYLES = {
    "Takeaway": ("Fast food", "Driving", "Asian food"),
    "Night out": ("Pubs and bars", "Night life", "Fast food"),
    "Active": ("Fitness", "Parks", "Field sports"),
    "Commuter": ("Offices", "Public transport", "Cafés"),
    "Student": ("Study", "Cafés", "Asian food"),
    "Shopper": ("Clothes", "Errands", "Dining out"),
    "Visitor": ("Travel", "Culture", "Dining out"),
    "Close to home": ("Groceries", "Community", "Health care"),
}
