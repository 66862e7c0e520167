# Rooms: the listed name, then looser words for it.
rooms:
  lower: [[Kitchen], [Living Room, lounge, sitting room], [Dining Room], [Hallway, hall], [Garage], [Pantry], [Conservatory], [Utility Room], [Porch], [Den], [Workshop], [Sunroom, sun room], [Mudroom, mud room], [Library], [Patio]]
  upper: [[Bedroom], [Bathroom], [Office, study], [Nursery, baby's room], [Guest Room], [Landing], [Attic, loft], [Studio], [Playroom, play room], [Gym], ["Mia's Room", mias room], [Dressing Room]]
floors: [[Downstairs, Upstairs], [Ground Floor, Top Floor], [Main Floor, Upper Floor], [Lower Level, Upper Level]]
# Devices by kind or kind/class: the listed name, then aliases after `=` and loose wordings after `~`.
# `*` may be preceded by the room's name, and `^` belongs to no room.
devices:
  light: ['*Ceiling Light=big light~overhead light', '*Lamp', '*Light', '*Light', '*Spotlights=spots~spot lights', '*Pendant=hanging light~pendant light', '*Wall Lights=sconces', 'Desk Lamp=work light~desk light', 'Floor Lamp=tall lamp~standing lamp', 'Reading Light=book light~reading lamp', 'LED Strip=glow strip~leds', 'Chandelier=crystal light', 'Night Light=moon~nightlight', 'Fairy Lights=twinkles~string lights', 'Mirror Light=vanity', 'Lava Lamp=blob', 'Shelf Light 2~second shelf light', 'Paper Lantern=globe~lantern', '*Downlights~down lights', 'Hue Go=portable light']
  switch: ['Coffee Machine=espresso~coffee maker', 'Kettle=water boiler', 'Towel Rail=towel warmer', 'Aquarium Pump=fish tank~aquarium', 'Dehumidifier=air dryer', '3D Printer=prusa', 'Electric Blanket=bed warmer~heated blanket', '*Socket=wall plug~outlet', 'Diffuser=scent thing', 'Bike Charger=ebike', '^Sprinklers=lawn watering', '^Pool Pump=filter pump']
  fan: ['*Ceiling Fan=big fan', '*Extractor Fan=vent~extractor', 'Tower Fan=dyson', 'Box Fan=noisy fan', 'Air Circulator=vornado~circulator']
  cover/blind: ['*Blinds=venetians', 'Roller Blind=blackout']
  cover/curtain: ['*Curtains=drapes', 'Left Curtain~curtain on the left']
  cover/shutter: ['*Shutter=roller']
  cover/shade: ['Skylight Shade=roof shade', '*Shades']
  cover/window: ['Roof Window=velux', 'Bay Window']
  cover/garage: ['^Garage Door=car door']
  cover/gate: ['^Driveway Gate=main gate~gate']
  cover/awning: ['^Terrace Awning=canopy~awning']
  valve: ['^Water Main=stopcock~main water valve', '^Garden Valve=hose tap', '^Gas Valve']
  lock: ['^Front Door=main entrance', '^Back Door Lock=rear door~back door', '^Shed Lock=tool shed~shed', '^Side Entrance=side door', '^Cellar Deadbolt=wine cellar~cellar door']
  media_player: ['*TV=telly~television', '*Speaker=sonos', 'Soundbar=beam~sound bar', 'Stereo=hifi', 'Projector=cinema', 'Nest Mini=puck']
  climate: ['*Thermostat', '*Radiator=heater', 'Heat Pump=aircon']
  vacuum: ['^Dusty=hoover~robot vacuum', '^Roborock S7=robot~roborock', '^Robot Vacuum=roomba~vacuum', '^Sir Sweeps=sweeper~vacuum']
  scene: ['^Movie Night=film mode', '^Dinner Party=guests', '^Wind Down=evening', '^Focus=deep work', '^Sunrise Glow']
  script: ['^Good Night=bedtime', '^Leaving Home=away', '^Feed the Cat=cat food', '^Morning Prep']
  todo: ['^Shopping List=groceries~shopping', '^Chores=housework', '^Errands=town', '^Costco', '^Packing List=suitcase~packing', '^Weekend Jobs=diy']
  sensor: ['*Temperature', '*Humidity', '^Solar Output', '^Car Battery', '*CO2 Level', '^Power Usage', '^Water Tank Level']
  binary_sensor: ['*Motion Sensor', '*Leak Detector', '*Smoke Detector', '^Mailbox Sensor']
  person: ['^Priya', '^Tom', '^Grandpa', '^Noor', '^Felix']
# What all the devices of a kind are called.
plurals: {light: [lights, lights, lights, lights, light, lighting], fan: [fans], cover/blind: [blinds], cover/curtain: [curtains], cover/shutter: [shutters], cover/shade: [shades], cover/window: [windows], lock: [locks]}
# The kinds that each group of tools needs.
needs: {home: [light, switch, lock, cover, sensor], light: [light, light], cover: [cover, cover], fan: [fan], climate: [climate], media: [media_player, media_player], vacuum: [vacuum], todo: [todo, todo]}
