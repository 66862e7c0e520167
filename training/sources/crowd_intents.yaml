# Tools for the public intents. The keys of an intent are the fields of `crowd_intents.Intent`.
# A parameter is `SLOT[+SLOT]: names | description | description`. Its value is what the source labels
# as that slot, or what a named group of `marks` matches. `<x>` in a pattern stands for an entry of `patterns`.
patterns:
  stop: '(?:a|an|the|my|our|your|his|her|their|me|i|i''m|i''ll|i''ve|we|you|us|him|them|it|it''s|its|this|that|these|those|there|here|some|any|all|one|someone|somebody|something|anything|to|in|on|at|of|for|from|with|by|about|and|or|if|so|as|is|are|was|be|been|am|do|does|did|has|have|had|can|could|will|would|should|not|what|what''s|when|where|which|who|how|please|now|right|today|tonight|tomorrow|next|last|soon|currently|again|up|out|off|back|go|going|get|use|using|know|see|tell|say|let|need|needs|want|make|take|takes|visit|visiting|travel|traveling|travelling|enter|find|check|before|after|during|while|because|between|around|under|near|until|through|order|like|abroad|overseas|country|countries|another|other|new(?! (?:york|zealand|orleans|mexico|jersey))|current|recent|item|items|list|lists|card|cards|credit|account|accounts|bill|bills|time|trip|vacation|safe|good|busy|accept|allow|monday|tuesday|wednesday|thursday|friday|saturday|sunday|starting|leaving|returning)(?![\w''])'
  word: '(?!<stop>)[a-z][a-z''&-]*(?![\w''])'
  name: '<word>(?: <word>){0,3}'
  month: '(?:january|february|march|april|may|june|july|august|september|october|november|december)'
  day: '(?:today|tomorrow|(?:next |this )?(?:mon|tues|wednes|thurs|fri|satur|sun)day|<month> \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th) of <month>|\d\d?/\d\d?)(?![\w/''])'
  clock: '(?:\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d|noon)\b'
  period: '(?:(?:this|last|past) (?:week|month|year|weekend)|yesterday|today|<month>)\b'
  account: (?:checking|savings|money market)
  bank: (?:bank of america|wells fargo|chase|capital one|citibank|pnc|usaa|td bank|suntrust|bb&t|us bank|navy federal)
  language: (?:english|spanish|french|german|chinese|japanese|russian|korean|dutch|portuguese|mandarin|swedish|greek|arabic|finnish|hindi|polish|thai)
  airline: '(?:delta|southwest(?: airlines)?|united(?: airlines)?|american airlines|spirit(?: airlines)?|jetblue|jet blue|frontier|alaska airlines)'
# Requests that stray into a domain that is kept out.
strays: \b(weather|rain|forecast|alarms?|wake|timers?|volume|mute|news|headlines|stories|music|musical|songs?|play ?lists?|play|listen|hear|radio|podcasts?|recipes?|cook\w*|ingredients?|traffic|uber|taxi|cab|trains?|stocks?|shares? of|aapl|market trend|definition|mean|formula|compute|thanks?|bot|robot or|coin|italian word|in italian|olly|alexa|siri|pda)\b
# Words that may stand outside the slots of any trusted request.
plain: a an the my me i i'm i'd i'll we you it is are was be do does did has have can could will would should please to in on at of for from with about and if what what's whats when where which how any some there that this need want like know tell show give get let find out up check see look hey help just all
# Words that may not, however common: they give a value that no slot holds.
telling: '[\d@]|day$|^(tonight|tomorrow|morning|evening|night|week|weekend|month|next|last|pm|am|two|three|four|five|six|ten|hundred|dollars|january|march|april|may|june|july|dinner|lunch|house|home|mastercard|discover|amex|express|debit|mortgage|rent|later|since|pacific|italy|france|hawaii|uk|dallas|boston|carl|josh|lisa|outback|steakhouse|macaroni|goodbye|happiness|american|america|usbank|chase|citicard|starbucks|ford|checking|power|car|insurance|office|t|b|\$)$'
# Values that are vague, or that were cut at the wrong word.
unclear: '^(this |that |an? )?(house|home|room|here|area|flat|apartment|floors?|carpets?|new|sent|rotate|furniture|interior|west|neighborhood|z|x)$|^(an?|another|around|by|in|away|remove|contact|shine|lost|stolen|latest|local|nearest|neighboring|friend|coffee with|without|hello|someone''s|x''s) (?![0-9])|\b(something|somewhere|located|fall|generally|very|contain|via|tommorow|radius|cancel|ago|due|number|cell|cleaning|item|name|rotating event|zebee book|this city|evening at|exercise this)$|\b(cancel|cleaning|evening at|exercise this) '
chat: [greeting, goodbye, do_you_have_pets, what_are_your_hobbies, how_old_are_you, where_are_you_from, meaning_of_life, maybe]
shared:
  - &date date day | The day, in the user's own words. | Day as spoken, e.g. 'next friday'. | Which day.
  - &time time at start_time | Time of day, in the user's own words. | Time as spoken, e.g. 'six pm'. | What time.
  - &room room area location zone | Room the device is in. | Which room, e.g. 'den'. | Part of the home.
  - &card card card_name card_label | Name or brand of the card, e.g. 'amex'. | Which card, by issuer or brand.
  - &bank bank institution bank_name | Name of the bank. | Bank that holds the account.
  - &account account_type account kind | Type of account. | Which kind of account, e.g. savings.
  - &destination destination country place | Where the user is going. | Destination country or city.
  - &restaurant restaurant restaurant_name venue | Name of the restaurant. | Which restaurant.
  - &list list list_name list_title | Name of the list, without the word 'list'. | Which list, e.g. 'packing'.
  - &bill bill bill_type biller | Which bill, e.g. 'water'. | What the bill is for.
  - &card_marks ['\b(?:my|the) (?P<card><name>) (?:credit )?card\b']
  - &account_marks ['\b(?P<account><account>)\b', '\b(?P<bank><bank>)(?!\w)']
  - &trip_marks ['\b(?:to|in|for|visit|visiting|enter) (?P<place><name>)(?=$| (?:do|is|are|what|should|will|right now)\b)']
  - &bill_marks ['\b(?:my|the) (?P<bill><word>(?: <word>)?) bill\b']
  - &accounts [checking, savings, money market]
intents:
  book_table:
    sources: snips/BookRestaurant
    groups: dining book
    clashes: reserve_table takes_reservations find_places
    names: book_restaurant reserve_table make_reservation request_table restaurant_booking
    about: [Book a table at a place to eat or drink., "Makes a reservation at a restaurant, bar or similar venue. Pass only the details the guest gave.", Find a table and reserve it.]
    doubt: '\bmy\b.* and (i|me)\b'
    required: party_size_number
    numbers: party_size_number
    params:
      restaurant_name: *restaurant
      restaurant_type: venue_type place_type establishment_kind | Kind of place, e.g. restaurant, pub, bakery. | Type of venue as named (restaurant, bar, diner...).
      party_size_number: party_size covers num_people seats | Number of people, when a number is given. | Head count, if stated as a number.
      party_size_description: guests party who | Who is coming, when they are named and not counted. | The diners as described, e.g. 'me and Sam'.
      timeRange: when time datetime_text | When, in the user's own words. | Date or time as spoken, e.g. 'in two hours'.
      city: city town | City or town. | Town to book in.
      state: state state_or_territory us_state | State or territory, as written. | US state, name or abbreviation as given.
      country: country nation | Country. | Country to book in.
      cuisine: cuisine food_style | Style of cooking, e.g. 'thai'. | Cuisine wanted.
      served_dish: dish menu_item serves | A particular dish that it must serve. | Food that should be on the menu.
      facility: amenity facility feature | Amenity wanted, e.g. wifi or outdoor. | A facility the place must have.
      sort: ranking sort rating_preference | Ranking words used, e.g. 'best'. | How well regarded it should be, as said.
      spatial_relation: proximity distance | How near or far, in the user's words. | Distance phrase, e.g. 'close by'.
      poi: landmark point_of_interest | Landmark, street or district to search around. | Reference point that is not a city, state or country.
  rate_book:
    sources: snips/RateBook
    groups: media reviews
    names: rate_book submit_rating set_book_score add_rating rate_title
    about: [Rate a book or other written work., Saves the reader's score for a title in their library., "Give a rating to a book, essay or series, by title or by its place in the reading queue."]
    required: rating_value
    numbers: rating_value best_rating
    enums: {rating_unit: [stars, points], object_select: [this, current, next, previous, last, following]}
    params:
      object_name: title book_title work name | Title of the work. | The title, if one is named.
      rating_value: rating score value | The score given. | Rating to record.
      best_rating: out_of max_rating scale | Top of the scale, if stated. | Highest possible score.
      rating_unit: unit rating_unit | Unit of the score, if stated. | What the score is counted in.
      object_select: which selector position | Word that points at the item, e.g. this, next. | Relative reference used in place of a title.
      object_type+object_part_of_series_type: kind item_type work_type | Kind of work as named, e.g. novel, book, saga. | What the user calls it (book, essay, series...).
  find_work:
    sources: snips/SearchCreativeWork
    groups: media find
    clashes: buy suggest_movie
    names: search_catalog find_creative_work lookup_title search_media catalog_search
    about: ["Search the catalogue for a book, show, game, picture or other work.", Look up a creative work by its title., "Finds a title in the media library and says where to get it. Does not list cinema times."]
    never: \b(rate|playing|showing|add|watch|see|album|soundtrack)\b
    required: object_name
    enums: {object_type: [TV show, saga, photograph, trailer, picture, TV series, game, painting, movie, book, video game, novel]}
    params:
      object_name: title name work_title | Title of the work. | The name to look for, without its type.
      object_type: media_type kind category format | Kind of work, if stated. | Type of work as named, e.g. novel or TV show.
  showtimes:
    sources: snips/SearchScreeningEvent
    groups: media find outings
    clashes: suggest_movie find_events find_places
    names: get_showtimes find_screenings movie_schedule search_showtimes cinema_listings
    about: [Find what is showing at cinemas and when., "Lists movie screenings, optionally for one film, cinema chain or time.", Movie times at theatres.]
    must: playing|showing|schedule|times?\b|theat|cinema|movie house|films|movies
    doubt: animated
    ignored: object_type object_location_type movie_type
    params:
      movie_name: movie film_title title | Title of the film. | Film to look for, if one is named.
      location_name: cinema theater_name chain | Proper name of the cinema or chain. | A named theatre company.
      timeRange: when time start | When, in the user's own words. | Time as spoken, e.g. 'now' or 'in an hour'.
      spatial_relation: proximity distance nearness | How near, in the user's words. | Distance phrase, e.g. 'nearest' or 'in the area'.
  add_event:
    sources: hwu64/calendar_set
    groups: calendar add
    clashes: remind book_meeting car_service time_off
    names: create_event add_calendar_entry calendar_add schedule_event
    about: [Add an event to the calendar., Creates a new calendar entry or reminder., "Put a meeting, appointment or other event on the user's calendar."]
    must: \b(add|set|schedule|create|put|mark|remind|make)\b
    never: reservation|\b(what|did|do i)\b
    doubt: remind|notif|\[person[^]]*'s
    required: event_name date
    params: &event
      event_name: title event_name summary | What the event is, e.g. 'meeting'. | Short name of the event, without people or times.
      date: *date
      time: *time
      person+relation: attendee with_whom participant | Who it is with. | The other person.
      place_name: location place venue | Where it takes place. | Location of the event.
  read_calendar:
    sources: hwu64/calendar_query clinc150/calendar clinc150/meeting_schedule
    groups: calendar read
    clashes: find_events read_reminders read_list
    names: list_events get_agenda calendar_search check_schedule
    about: [Look up what is on the user's calendar., "Returns the user's own meetings and appointments, optionally filtered.", Read the calendar.]
    must: calendar|schedule|meeting|appointment|planned|agenda
    never: \b(add|set|remind\w*|delete|remove|cancel|put|create|shall)\b|^(please )?schedule
    doubt: meetings|appointments|events\]|\[person[^]]*'s
    marks: ['\b(?P<date><day>)', '\b(?P<event_name>meeting|appointment)\b', '\bwith (?P<person><word>)']
    params: *event
  remove_event:
    sources: hwu64/calendar_remove
    groups: calendar remove
    names: delete_event cancel_calendar_entry calendar_remove clear_events
    about: [Remove events from the calendar., Deletes the calendar entries that match., Cancel a meeting or appointment in the user's calendar.]
    must: \b(delete|remove|cancel|clear|erase)\b
    never: reservation|remind|list|dinner|lunch
    doubt: meetings|appointments|events\]|\[person[^]]*'s|next
    params: *event
  remind:
    sources: clinc150/reminder_update
    groups: calendar lists add
    clashes: add_to_list
    names: create_reminder add_reminder remind_me
    about: [Set a reminder., Creates a reminder for something the user must do.]
    must: remind
    marks: ['(?:remind me|reminder(?: for me)?) to (?P<task>(?!do |be |remind)(?:(?!<day>|<clock>|\b(?:later|at|in|on|when|please|tonight|next|every|for me|by)\b).)+?)(?=$| (?:at |on )?(?:<day>|<clock>))', '\b(?P<date><day>)', '\b(?P<time><clock>)']
    required: task
    params: {task: "text task about | What to be reminded of. | The thing to do.", date: *date, time: *time}
  read_reminders:
    sources: clinc150/reminder
    groups: calendar lists read
    clashes: read_list
    names: list_reminders get_reminders
    about: [Read out the saved reminders., Returns every reminder that the user has set.]
    must: reminders|reminder list
  clock:
    sources: hwu64/datetime_query clinc150/time
    groups: time
    clashes: convert_time
    names: get_current_time world_clock time_now
    about: ["Current time, here or in another place.", Tells what time it is now.]
    must: \btime\b
    never: date|\bday\b|zone
    marks: ['\bin (?P<place_name><name>)(?=$| right now| now)']
    params: {place_name: "location place city_or_country | Place to give the time for. Omit for local time. | City, region or country."}
  convert_time:
    sources: hwu64/datetime_convert
    groups: time
    clashes: time_zone
    names: convert_time time_difference timezone_convert
    about: [Convert a time between zones or give the difference., Compares the clocks of two places.]
    must: differen|convert|\bif\b|when it|ahead|behind
    doubt: .
    params: {a: "from_zone source | Place or zone to convert from.", b: "to_zone target | Place or zone to convert to.", time: *time}
  time_zone:
    sources: clinc150/timezone
    groups: time travel
    names: get_timezone lookup_time_zone
    about: [Which time zone a place is in., Returns the time zone of a location.]
    marks: ['\b(?:in|for|is|of|does) (?!timezone|used)(?P<place><name>)(?=$| in$| use$| have$)']
    required: place
    params: {place: "place location | City, state or country. | The place to look up."}
  send_email:
    sources: hwu64/email_sendemail
    groups: contact send
    names: send_email compose_mail email_send write_email
    about: [Write and send an email., Sends an email or a reply from the user's account.]
    must: (send|write|compose|draft|start|reply).*mail|^(please )?email
    never: contact|edit|\bnot\b|check
    marks: ['\b(?:saying that|saying|that says|tell (?:him|her|them) that|tell (?:him|her|them)) (?P<body>.{8,})$', '\b(?:about|regarding) (?:the |my )?(?P<subject><name>)$']
    required: person
    params:
      person+relation: to recipient contact | Who it goes to. | Name of the recipient, or how they are related.
      body: body message content | Text of the email, if dictated. | What it should say.
      subject: subject topic | What it is about, if stated. | Subject line.
  read_email:
    sources: hwu64/email_query
    groups: contact read
    names: check_inbox search_emails get_mail list_emails
    about: [Check the inbox for email., "Finds received emails, optionally by sender or day."]
    must: mail|inbox
    never: ^(please )?(send|reply)|notif|did i (email|send)|delete
    ignored: email_folder
    params: {person+relation+business_name: "sender from_name sent_by | Who the mail is from. | Only mail from this person or company.", date: *date}
  add_contact:
    sources: hwu64/email_addcontact
    groups: contact add
    names: add_contact save_contact contacts_create
    about: [Save a new contact or email address to the address book., Adds someone to the user's contacts.]
    must: (add|save|create|put|store).*contact
    never: send
    doubt: '@| dot '
    required: person
    params: {person: "name contact_name full_name | Name of the person. | Who to add.", email_address: "email address | Their email address."}
  find_contact:
    sources: hwu64/email_querycontact
    groups: contact find
    names: lookup_contact get_contact_info contacts_search
    about: [Look up a detail of someone in the address book., "Returns a saved contact's number, address or other details."]
    must: number|address|contact|'s email
    never: \b(add|send|call|save|edit|change|update)\b
    doubt: 'details|information|\binfo\b|contact\]'
    required: person
    params:
      person+relation: name contact person | Whose details. | The contact to look up.
      personal_info: field detail info_type | Which detail, as asked, e.g. 'work number'. | The piece of information wanted.
  call:
    sources: clinc150/make_call
    groups: contact
    names: place_call call_contact dial
    about: [Make a phone call., Rings a contact or a business.]
    marks: ['\b(?:call to|call|dial|phone) (?:my |the )?(?!call|phone)(?P<who><name>)(?=$| for me| please| now| on the phone)']
    required: who
    params: {who: "contact callee who name | Who to call. | Person or business to ring."}
  text:
    sources: clinc150/text
    groups: contact send
    clashes: share_location
    names: send_text send_sms text_message
    about: [Send a text message., Sends an SMS to a contact.]
    must: text
    marks: ['\btext (?:message )?(?:to )?(?:my )?(?!message|saying)(?P<who><word>)(?=$|,| and | saying| that| for me| telling)', '\b(?:saying|and say|(?:tell|telling) (?:him|her|them)|let (?:him|her|them) know),? (?:that )?+(?!to |"|\W)(?P<body>[^"]{6,})$']
    required: who body
    params: {who: "to recipient contact | Who gets the text. | Contact name.", body: "message body text | What to say. | The words to send."}
  share_location:
    sources: clinc150/share_location
    groups: contact send
    clashes: where_am_i
    names: share_location send_my_location
    about: [Share the user's current location with someone., Sends the phone's position to a contact.]
    doubt: ' and '
    marks: ['\b(?:with|to) (?:my )?(?!share|send)(?P<who><name>)$', '\b(?:let|tell|send) (?:my )?(?!gps|location)(?P<who><word>) (?:know|where|my)']
    required: who
    params: {who: "contact recipient share_with | Who may see it. | Person to share with."}
  where_am_i: {sources: clinc150/current_location, groups: travel phone, names: get_location where_am_i, about: [The user's current position., Reads the GPS and says where the device is.]}
  post:
    sources: hwu64/social_post
    groups: social send
    names: post_update social_post publish_status
    about: ["Post on social media, including complaints to a company.", Publishes a tweet or status update.]
    must: \b(tweet|post)\b
    doubt: complain|tweet\]|service\]
    marks: ['\b(?:saying that|saying|that says|tell them that|tell them) (?P<body>.{8,})$']
    params:
      media_type: platform network | Social network, if named. | Where to post.
      business_name: mention company | Company to address. | Business to tag.
      body: text message | Words of the post, if dictated.
  read_social:
    sources: hwu64/social_query
    groups: social read
    names: get_social_feed check_social read_timeline
    about: [See what is new on social media., "Reads posts, mentions and notifications from the user's social networks."]
    must: facebook|twitter|instagram|social|snapchat
    never: ^(please )?(post|tweet|send|update)|every
    doubt: ': (social|tweets|friend)'
    enums: {media_type: [facebook, twitter, instagram, snapchat]}
    params: {media_type: "platform network site | Network, if one is named. | Which service.", person: "author user posted_by | Only posts by this person.", date: *date}
  vacuum:
    sources: hwu64/iot_cleaning
    groups: home
    clashes: plug_on plug_off
    names: start_vacuum run_robot_cleaner vacuum_start
    about: [Start the robot vacuum., Sends the cleaning robot out to clean.]
    must: vacuum|roomba|clean
    never: \b(off|stop|is|did|when)\b
    doubt: in \[time
    ignored: device_type
    params: {house_place: *room, time: *time}
  coffee:
    sources: hwu64/iot_coffee
    groups: home food
    clashes: plug_on plug_off order_food
    names: brew_coffee make_coffee coffee_machine_start
    about: [Make coffee with the smart coffee machine., Starts the coffee maker now or later.]
    must: coffee|espresso|latte|cappuccino
    never: \b(off|stop|order|is)\b
    doubt: in \[time|double|cream
    ignored: device_type
    params: {coffee_type: "drink style coffee_type | Kind of coffee, if stated, e.g. 'mocha'. | Style or strength.", time: *time}
  light_colour:
    sources: hwu64/iot_hue_lightchange
    groups: home lights change
    names: set_light_color change_light_colour lights_color
    about: [Change the colour of the lights., Sets the smart bulbs to a colour.]
    must: (?=.*light).*(colou?r|\b(blue|red|green|yellow|orange|pink|purple)\b)
    never: dim|bright|percent|dark|turn on
    required: color_type
    enums: {color_type: [red, blue, green, yellow, orange, pink, purple, white]}
    params: {color_type: "color colour hue | Colour wanted. | The new colour.", house_place: *room}
  light_dim:
    sources: hwu64/iot_hue_lightdim
    groups: home lights
    names: dim_lights lights_down decrease_brightness
    about: [Make the lights dimmer., Lowers the brightness without switching off.]
    must: (?=.*(light|bright)).*(dim|lower|down|reduce|decrease|less)
    params: {house_place: *room}
  light_up:
    sources: hwu64/iot_hue_lightup
    groups: home lights
    clashes: light_on
    names: brighten_lights lights_up increase_brightness
    about: [Make the lights brighter., Raises the brightness of the lights.]
    must: brighte[nr]|(increase|raise|turn up).*(light|bright)
    never: screen
    params: {house_place: *room}
  light_off:
    sources: hwu64/iot_hue_lightoff
    groups: home lights
    names: turn_off_lights lights_off switch_light_off
    about: [Turn lights off., Switches off the lights in one room or everywhere.]
    must: (?=.*light).*\boff\b
    params: {house_place: *room, time: *time}
  light_on:
    sources: hwu64/iot_hue_lighton
    groups: home lights
    names: turn_on_lights lights_on switch_light_on
    about: [Turn lights on., Switches on the lights in one room or everywhere.]
    must: (?=.*light).*\bon\b
    params: {house_place: *room}
  plug_on:
    sources: hwu64/iot_wemo_on
    groups: home plugs
    names: plug_on enable_socket smart_plug_turn_on
    about: [Switch a smart plug on., Powers on a Wemo socket. Not for lights.]
    must: (?=.*(plug|socket|wemo)).*\bon\b
    never: \boff\b|\bis\b
    doubt: cooker|\bone\b|charg|fan
    ignored: device_type
    params: {house_place: *room}
  plug_off:
    sources: hwu64/iot_wemo_off
    groups: home plugs
    names: plug_off disable_socket smart_plug_turn_off
    about: [Switch a smart plug off., Cuts the power at a Wemo socket. Not for lights.]
    must: (?=.*(plug|socket|wemo)).*\boff\b
    never: \bon\b|\bis\b
    doubt: cooker|\bone\b|charg|fan
    ignored: device_type
    params: {house_place: *room}
  add_to_list:
    sources: hwu64/lists_createoradd clinc150/shopping_list_update clinc150/todo_list_update
    groups: lists add
    names: add_list_item add_to_list list_append
    about: [Add an item to one of the user's lists., "Puts something on a shopping, to-do or other list."]
    must: \b(add|put|include|place)\b.* (to|on) .*list
    never: remove|\boff\b|delete|new list|\bif\b|\b(did|have) i\b|\bnot\b
    doubt: ' and |,'
    marks: ['\b(?:add|put|include) (?:some |the |an? )?+(?P<item>(?!<stop>)[a-z ]+?) (?:to|on|onto) (?:my|the)\b', &list_mark '\b(?:my|the) (?P<list_name>to[ -]?do|<word>) list']
    required: item
    params: {item: "item entry text | What to add. | The new entry.", list_name: *list}
  read_list:
    sources: hwu64/lists_query clinc150/shopping_list clinc150/todo_list
    groups: lists read
    names: get_list read_list show_list_items
    about: [Read the user's lists., "Shows what is on a shopping, to-do or other list, or all lists when none is named."]
    must: (what|read|show|tell).*\blists?\b
    never: \b(add|remove|delete|put|contact\w*)\b
    marks: [*list_mark]
    params: {list_name: *list}
  remove_from_list:
    sources: hwu64/lists_remove clinc150/shopping_list_update clinc150/todo_list_update
    groups: lists remove
    names: remove_list_item delete_from_list list_remove_entry
    about: [Take one item off a list., Removes an entry from one of the user's lists. The list itself stays.]
    must: \b(remove|delete|take|erase|cross|nix)\b.* (from|off) .*list
    never: \b(add|put|everything|all)\b|list.*list|(take|cross) off (this|the|my) list
    doubt: ' and |,'
    marks: ['\b(?:remove|delete|take|erase|cross|nix) (?:off )?(?:the )?+(?P<item>(?!<stop>)[a-z ]+?) (?:from|off of|off) (?:my |the |list)', *list_mark]
    required: item
    params: {item: "item entry text | What to remove. | The entry to take off.", list_name: *list}
  delete_list:
    sources: hwu64/lists_remove
    groups: lists remove
    names: delete_list drop_list remove_whole_list
    about: [Delete a whole list., Permanently removes a list with everything on it.]
    must: \b(remove|delete|erase|rid of)\b.*list
    never: \b(from|off|on|in|item|items)\b
    required: list_name
    params: {list_name: *list}
  find_events:
    sources: hwu64/recommendation_events
    groups: outings find
    clashes: sights suggest_movie
    names: find_local_events search_events whats_on
    about: [Find public events in an area., "Searches for festivals, shows and other things going on locally."]
    must: (events?|happening|going on|concerts?|festival|fair).*\b(in|near|around|nearby)\b|local
    doubt: 'events?\]|: (town|city|area|here)'
    params: {event_name: "category event_type | Kind of event, if stated. | What sort, e.g. 'craft fair'.", place_name: "city location area | Named place to search in. | Town or city.", date: *date}
  find_places:
    sources: hwu64/recommendation_locations
    groups: outings find dining
    clashes: sights order_food takes_reservations reviews reserve_table buy
    names: find_places search_nearby recommend_place
    about: ["Find shops, restaurants and other places.", Recommends local businesses.]
    must: where|find|near|recommend|best|around
    never: reserv|order
    doubt: 'place\w* to|food\]|: (town|city|area|here|home)'
    params: {business_type: "place_type business what | Kind or name of business, e.g. 'pharmacy'.", food_type: "cuisine food | Food or cuisine wanted.", place_name: "location area | Named town, street or district. Omit for nearby."}
  suggest_movie:
    sources: hwu64/recommendation_movies
    groups: outings media
    names: recommend_movie suggest_film
    about: [Recommend a film to watch., "Suggests good movies, optionally of one genre."]
    must: (recommend|suggest|good|best|should).*(movie|film)
    params: {movie_type: "genre category | Genre, if stated."}
  order_food:
    sources: hwu64/takeaway_order
    groups: dining food order
    clashes: buy
    names: order_takeaway place_food_order order_food
    about: [Order food for delivery or pickup., Places a takeaway order with a restaurant.]
    must: ^(please |can you |could you |i want to |i need to |i'd like to )?(order|place an order|get me)
    doubt: \b(one|two|three|four|six|large|medium|small)\b|food\]
    ignored: order_type
    required: food_type
    params: {food_type: "food items dish | The food or cuisine to order. | What to eat.", business_name: *restaurant}
  food_status:
    sources: hwu64/takeaway_query
    groups: dining food order
    clashes: track_order
    names: takeaway_status track_food_order
    about: [Check on a food order that has been placed., Says when the user's takeaway will be ready or arrive.]
    must: (status|when|how long|ready|where is).*\bmy\b|\bmy\b.*(ready|status|way)
    ignored: order_type food_type
    params: {business_name: *restaurant}
  reserve_table:
    sources: clinc150/restaurant_reservation
    groups: dining book
    clashes: takes_reservations
    names: create_reservation book_table reserve
    about: [Reserve a restaurant table., Makes a new dining reservation.]
    must: reserve|book|make|get
    marks: ['\b(?:for|of) (?P<size>\d\d?|two|three|four|five|six|seven|eight)(?= people| at | under| for|$)', &at '\bat (?:the )?(?P<restaurant><name>)', '\b(?P<time><clock>)', '\b(?P<date><day>)', &under '\bunder (?:the name (?:of )?)?(?P<name><name>)']
    required: restaurant size
    numbers: size
    params: {restaurant: *restaurant, size: "party_size people guests | Number of diners.", time: *time, date: *date, name: &booked "name booking_name guest_name | Name the booking is under."}
  cancel_table:
    sources: clinc150/cancel_reservation
    groups: dining remove
    clashes: remove_event
    names: cancel_reservation cancel_table_booking
    about: [Cancel a restaurant reservation., Releases a table that was booked.]
    must: reservation|table
    marks: &table_marks [*at, '\b(?P<time><clock>)', '\b(?P<date><day>)', *under, '\breservation for (?!dinner|lunch|two|three|four|five|six)(?P<name><word>)(?= at [a-z])']
    params: &table {restaurant: *restaurant, time: *time, date: *date, name: *booked}
  confirm_table:
    sources: clinc150/confirm_reservation
    groups: dining status
    clashes: read_calendar
    names: confirm_reservation verify_table_booking
    about: [Confirm an existing restaurant reservation., Checks that a table booking is in place.]
    must: confirm|verify
    doubt: for [a-z']+ at \d
    marks: *table_marks
    params: *table
  takes_reservations:
    sources: clinc150/accept_reservations
    groups: dining
    names: accepts_reservations get_booking_policy
    about: [Whether a restaurant takes reservations., Says if a place can be booked ahead. Makes no booking.]
    must: take|accept|allow
    doubt: ' in '
    marks: ['\b(?:does|if|do|will) (?!they)(?P<restaurant><name>) (?:take|accept|allow)', *at]
    required: restaurant
    params: {restaurant: *restaurant}
  wait_time:
    sources: clinc150/how_busy
    groups: dining
    names: get_wait_time how_busy crowd_level
    about: [How busy a restaurant is., Estimates the wait for a table.]
    marks: ['\b(?:at|is|will) (?:the )?(?!wait|restaurant|crowded|usually|dinner|lunch)(?P<restaurant><name>)', '\b(?P<time><clock>)']
    required: restaurant
    params: {restaurant: *restaurant, time: *time}
  reviews:
    sources: clinc150/restaurant_reviews
    groups: dining reviews
    names: get_restaurant_reviews restaurant_rating
    about: [Read the reviews and rating of a restaurant., What diners say about a place.]
    must: review|rating
    marks: ['\b(?:reviews|ratings?) (?:like )?(?:for|of|on|at) (?P<restaurant><name>)$', '\bdoes (?P<restaurant><name>) have']
    required: restaurant
    params: {restaurant: *restaurant}
  calories:
    sources: clinc150/calories clinc150/nutrition_info
    groups: food
    names: get_nutrition food_facts lookup_nutrition
    doubt: (cup|bag|bowl|scoop|amount) of \[
    about: [Calories and nutrition facts for a food., Looks up the nutritional content and calories of a food.]
    marks: ['\b(?:in|for|of|about|does) (?:an? |the )?(?!calories|nutri|fat)(?P<food><name>)(?=$| have$)']
    required: food
    params: {food: "food item food_name | The food. | Dish or product to look up."}
  translate:
    sources: clinc150/translate
    groups: words travel
    names: translate translate_phrase how_to_say
    about: [Translate a word or phrase., Gives a phrase in another language.]
    never: ital
    doubt: '["'',] |"'
    marks: ['\b(?:say|translate|word for) (?!the |that |this |to |in |for )(?P<phrase>[a-z][a-z'' ]+?) (?:in|to|into) (?P<language><language>)$', '^in (?P<language><language>),? how (?:do|would) (?:i|you|they) say (?P<phrase>[a-z ]+)$']
    required: phrase language
    params: {phrase: "text phrase | What to translate. | The words to put into the other language.", language: "target_language to language | Language to translate into. | Name of the target language."}
  spell:
    sources: clinc150/spelling
    groups: words
    names: spell_word get_spelling
    about: [Spell a word., Gives the correct spelling of a word.]
    marks: ['\b(?:spell|spelling of|spelling for) (?:the word )?(?!word)(?P<word><word>)(?=$| for me| please)', '\bis (?:the word )?(?P<word><word>) spelled']
    required: word
    params: {word: "word term | The word to spell."}
  set_language:
    sources: clinc150/change_language
    groups: words phone change
    names: set_language change_assistant_language
    about: [Change the language that the assistant speaks., Switches the interface language.]
    never: ital
    marks: ['\b(?:to|in|speak) (?P<language><language>)\b']
    required: language
    params: {language: "language lang | Name of the new language."}
  rename_user:
    sources: clinc150/change_user_name
    groups: phone change
    names: set_user_name update_my_name
    about: [Change what the assistant calls the user., Stores the user's preferred name.]
    marks: ['\b(?:call me|calling me|name is|name to|me as) (?P<name><word>)(?=$| from now)']
    required: name
    params: {name: "name nickname | The user's new name."}
  rename_assistant:
    sources: clinc150/change_ai_name
    groups: phone change
    names: set_assistant_name rename_assistant
    about: [Give the assistant a new name., Changes the name that the assistant answers to.]
    marks: ['\b(?:call you|calling you|name is|name to|you as|name you) (?P<name><word>)(?=$| from now)']
    required: name
    params: {name: "name new_name | The assistant's new name."}
  dice:
    sources: clinc150/roll_dice
    groups: phone
    names: roll_die dice_roll
    about: [Roll a die., Throws dice and returns the result.]
    marks: ['\b(?P<sides>\d+|four|six|eight|ten)[ -]side']
    numbers: sides
    params: {sides: "sides faces | Number of sides. Defaults to 6."}
  transfer:
    sources: clinc150/transfer
    groups: bank send pay
    clashes: pay_bill
    names: transfer_funds move_money make_transfer
    about: [Move money between accounts., Transfers an amount from one account to another.]
    marks: ['\$(?P<amount>\d+)(?= |$)', '(?<![\d,.$])\b(?P<amount>\d+|ten|twenty|fifty) dollars', '\bfrom (?:my )?(?P<source><account>)', '\b(?:to|into) (?:my )?(?P<target><account>)']
    required: amount source target
    numbers: amount
    enums: {source: *accounts, target: *accounts}
    params: {amount: "amount sum | Amount in dollars.", source: "from_account source | Account to take it from.", target: "to_account destination | Account to pay it into."}
  balance: {sources: clinc150/balance, groups: bank balance, names: get_balance account_balance, about: [How much money is in a bank account., Returns the current balance of a bank account.], marks: *account_marks, enums: {account: *accounts}, params: &banked {account: *account, bank: *bank}}
  freeze: {sources: clinc150/freeze_account, groups: bank, names: freeze_account lock_account, about: [Freeze a bank account., Blocks all activity on an account.], marks: *account_marks, params: *banked}
  routing: {sources: clinc150/routing, groups: bank, names: get_routing_number routing_lookup, about: [Look up a routing number., Returns the bank's routing number.], marks: *account_marks, params: *banked}
  order_checks: {sources: clinc150/order_checks, groups: bank order, clashes: buy, names: order_checks request_checkbook, about: [Order new checkbooks., Has more checks mailed to the customer.], marks: *account_marks, params: *banked}
  change_pin: {sources: clinc150/pin_change, groups: bank change, must: change|reset|new|update|set, names: change_pin reset_pin, about: [Change or reset the PIN of an account., Sets a new PIN.], marks: ['\b(?P<account><account>)\b', '\b(?P<bank><bank>)(?!\w)', '\bto (?P<pin>\d{4})\b'], params: {account: *account, bank: *bank, pin: "new_pin pin | The new PIN."}}
  spending:
    sources: clinc150/spending_history
    groups: bank read
    names: get_spending spending_summary
    about: [How much the user has spent., Totals past spending by category and period.]
    doubt: lately|recent
    marks: ['\bon (?!lately)(?P<category><name>)', '\b(?P<period><period>)']
    params: {category: "category spent_on | What the money went on.", period: "period timeframe | Period, in the user's own words."}
  pay_bill: {sources: clinc150/pay_bill, groups: bills pay, names: pay_bill make_bill_payment, about: [Pay a bill., Sends the payment for a bill.], marks: *bill_marks, required: bill, params: &billed {bill: *bill}}
  bill_due: {sources: clinc150/bill_due, groups: bills, names: get_due_date bill_due_date, about: [When a bill is due., Returns the date by which a bill must be paid.], marks: *bill_marks, params: *billed}
  bill_amount: {sources: clinc150/bill_balance, groups: bills balance, names: get_bill_amount amount_owed, about: [How much is owed on bills., Returns the full outstanding amount of a bill.], must: bill|owe, marks: *bill_marks, params: *billed}
  min_payment: {sources: clinc150/min_payment, groups: bills pay, names: get_minimum_payment min_due, about: [The least that can be paid on a bill., Returns a bill's minimum payment.], marks: *bill_marks, params: *billed}
  credit_limit: {sources: clinc150/credit_limit, groups: cards, names: get_credit_limit card_limit, about: [Look up a card's credit limit., Returns the spending limit of a credit card.], marks: *card_marks, params: &carded {card: *card}}
  raise_limit: {sources: clinc150/credit_limit_change, groups: cards change, names: change_credit_limit request_limit_change, about: [Ask for a different credit limit., Requests a higher or lower limit on a card.], marks: ['\b(?:my|the) (?P<card><name>) (?:credit )?card\b', '\bto \$?(?P<amount>\d+)(?= |$)'], numbers: amount, params: {card: *card, amount: "new_limit amount | The limit wanted, in dollars."}}
  apr: {sources: clinc150/apr, groups: cards, doubt: 'apr (credit )?card', names: get_apr card_apr, about: [The APR of a credit card., Returns a card's annual percentage rate.], marks: *card_marks, params: *carded}
  expiry: {sources: clinc150/expiration_date, groups: cards, names: get_card_expiry card_expiration, about: [When a card expires., Returns a card's expiration date.], marks: *card_marks, params: *carded}
  lost_card: {sources: clinc150/report_lost_card, groups: cards report, clashes: freeze fraud, doubt: (my|the) (lost|stolen|missing), names: report_lost_card card_lost_or_stolen, about: [Report a card lost or stolen., Flags a missing card.], marks: *card_marks, params: *carded}
  points: {sources: clinc150/rewards_balance, groups: cards balance, doubt: 'rewards? card', names: get_reward_points rewards_balance, about: [How many reward points a card has earned., Returns the rewards balance.], marks: *card_marks, params: *carded}
  redeem: {sources: clinc150/redeem_rewards, groups: cards, doubt: 'rewards? card', names: redeem_rewards cash_in_points, about: [Redeem a card's reward points., Shows the ways to use reward points and redeems them.], marks: *card_marks, params: *carded}
  fraud: {sources: clinc150/report_fraud, groups: cards report, clashes: freeze, doubt: ., names: report_fraud dispute_charge, about: [Report a fraudulent transaction., Opens a fraud case.], params: {card: *card, merchant: "merchant | Where the charge was made."}}
  credit_score: {sources: clinc150/credit_score, groups: cards bank, names: get_credit_score credit_rating, about: [The user's credit score., Fetches the latest credit rating.]}
  book_flight:
    sources: clinc150/book_flight
    groups: travel book flights
    names: book_flight search_and_book_flight reserve_flight
    about: [Find and book a flight., Books plane tickets between two cities.]
    marks: ['\bfrom (?!<month>)(?P<origin><name>) to (?P<place><name>)', '\bto (?P<place><name>) from (?!<month>)(?P<origin><name>)', '\b(?:returning|return|back) (?:on )?(?P<end><day>)', '\b(?:on|for|leaving) (?P<start><day>)', '\b(?P<airline><airline>)\b']
    required: origin place
    params: {origin: "origin from_city departure_city | Where the flight leaves from.", place: "destination to_city arrival_city | Where it goes.", start: "depart_date outbound | Day of departure, as spoken.", end: "return_date inbound | Day of return, as spoken.", airline: &airline "airline carrier | Airline, if named."}
  book_hotel:
    sources: clinc150/book_hotel
    groups: travel book
    names: book_hotel reserve_room find_lodging
    about: [Find and book a hotel room., Reserves a place to stay.]
    marks: ['\bin (?!<month>)(?P<place><name>)', &span '\b(?P<start><day>) (?:to|until|through|and) (?P<end><day>)', '\bnear (?:the )?(?P<near><name>)', '\bfor (?P<size>\d|two|three|four) people']
    required: place
    numbers: size
    params: {place: "city destination | City to stay in.", start: "check_in arrival | First day, as spoken.", end: "check_out departure | Last day, as spoken.", near: "near landmark | What it should be close to.", size: "guests people | Number of guests."}
  rent_car:
    sources: clinc150/car_rental
    groups: travel book car
    names: rent_car book_rental_car
    about: [Find and book a rental car., Checks what hire cars are available and reserves one.]
    marks: ['\b(?:in|out of) (?!<month>)(?P<place><name>)', *span, '\b(?P<kind>suv|sedan|convertible|minivan|truck|compact)\b']
    params: {place: "pickup_location city | Where to collect it.", start: "pickup_date start | First day, as spoken.", end: "return_date end | Last day, as spoken.", kind: "vehicle_class car_type | Class of vehicle, e.g. van."}
  flight_status: {sources: clinc150/flight_status, groups: flights status, names: get_flight_status track_flight, about: ["Status, boarding and arrival times of a flight.", Live information on the user's flight.], marks: ['\b(?P<airline><airline>)\b', '\b(?P<number>[a-z]{2} ?\d{2,4})\b'], params: {airline: *airline, number: "flight_number flight | Flight number, as given."}}
  carry_on: {sources: clinc150/carry_on, groups: flights, names: get_carry_on_rules cabin_baggage_policy, about: [An airline's carry-on rules., What may be taken into the cabin.], marks: ['\b(?P<airline><airline>)\b'], params: {airline: *airline}}
  lost_luggage: {sources: clinc150/lost_luggage, groups: flights report, doubt: ., names: report_lost_luggage trace_bag, about: [Get help with lost luggage., Opens a search for a missing bag.], params: {airline: *airline}}
  visa: {sources: clinc150/international_visa, groups: abroad, names: check_visa visa_requirements, about: [Whether a trip needs a visa., Entry visa rules for a destination.], marks: *trip_marks, required: place, params: &trip {place: *destination}}
  vaccines: {sources: clinc150/vaccines, groups: abroad, names: get_travel_vaccines required_shots, about: [Vaccinations needed for a trip., Lists the shots advised for a destination.], marks: *trip_marks, required: place, params: *trip}
  advisory: {sources: clinc150/travel_alert, groups: abroad, names: get_travel_alerts safety_advisory, about: [Travel alerts for a destination., Says how safe a place is to visit.], marks: *trip_marks, required: place, params: *trip}
  socket_type: {sources: clinc150/plug_type, groups: abroad plugs, names: get_plug_type outlet_standard, about: [Which power plugs a country uses., Says whether a socket adapter is needed abroad.], marks: *trip_marks, required: place, params: *trip}
  sights: {sources: clinc150/travel_suggestion, groups: abroad outings, never: restaurant, must: ' in ', names: things_to_do suggest_attractions, about: [Suggest things to do and see in a place., Tourist attractions at a destination.], marks: *trip_marks, required: place, params: *trip}
  time_off: {sources: clinc150/pto_request, groups: work book, names: request_time_off submit_pto, about: [Request paid time off., Files a vacation request.], marks: [*span], required: start end, params: {start: "start_date first_day | First day off, as spoken.", end: "end_date last_day | Last day off, as spoken."}}
  time_off_status: {sources: clinc150/pto_request_status, groups: work status, names: get_pto_request_status leave_approval, about: [Whether the latest time-off request was approved., Status of the user's vacation request.]}
  time_off_left: {sources: clinc150/pto_balance, groups: work balance, clashes: time_off_used, names: get_pto_balance leave_remaining, about: [How many days off are left., Returns the unused vacation days.]}
  time_off_used: {sources: clinc150/pto_used, groups: work, names: get_pto_used leave_taken, about: [How many days off have been taken., Counts the vacation days used so far.]}
  payday: {sources: clinc150/payday, groups: work pay, names: get_payday paycheck_dates, about: [When the user gets paid., Dates of the last and next paycheck.]}
  book_meeting:
    sources: clinc150/schedule_meeting
    groups: work book calendar
    must: (schedule|set up|book|arrange) a meeting
    names: schedule_meeting book_meeting
    about: [Schedule a meeting or a meeting room., Sets up a work meeting and books a room for it.]
    marks: ['\bwith (?P<who><name>)', '\b(?P<time><clock>)', '\b(?P<date><day>)']
    params: {who: "attendee invitee | Who to meet.", date: *date, time: *time}
  buy: {sources: clinc150/order, groups: order, clashes: add_to_list, doubt: ., never: list, names: buy_product place_order, about: [Buy products online., Orders goods from an online shop.], params: {item: "product item | What to buy.", store: "store retailer | Shop to buy from."}}
  track_order: {sources: clinc150/order_status, groups: order status, doubt: ., names: track_package get_order_status, about: [Track an online order., Says where a package is and when it arrives.], params: {number: "order_id tracking_number | Number of the order, if known."}}
  car_service: {sources: clinc150/schedule_maintenance, groups: car book, clashes: find_places, doubt: ., names: book_car_service schedule_maintenance, about: [Book a maintenance appointment for the car., Schedules a visit to the garage.], params: {job: "service work | Work to be done.", date: *date}}
  last_service: {sources: clinc150/last_maintenance, groups: car, names: get_last_service service_history, about: [When the car was last serviced., Returns the car's maintenance history.]}
  fuel: {sources: clinc150/gas, groups: car balance, must: how much|level|left, never: ' to |kind|type', names: get_fuel_level fuel_remaining, about: [How much fuel is in the tank., Reads the car's fuel gauge.]}
  fuel_type: {sources: clinc150/gas_type, groups: car, names: get_fuel_type fuel_grade, about: [Which fuel the car takes., Returns the kind of gas that the user's car needs.]}
