# Templates are commands, unless they begin with `=` (a whole sentence) or `?` (a question).
# {it} is a device of one of `kinds`, or with `groups` all those of a room; {name} is a bare device name;
# {on} is an optional player or room; {room} is a room. Other slots are filled in by homes_asks.py.
frames: ['{}', '{}', '{}', '{}', '{}', '{}', '{}', '{}', '{}', 'please {}', '{}[,] please', '(can|could|would|will) you [please|just] {}', '(can|could) you {} for me', '(hey|ok|okay|um|uh|alright|right|so)[,] {}', '(I need you to|I want you to|go ahead and|I''d like you to) {}', '{}, (thanks|thank you|would you|cheers)', '(I''m heading out|we have guests coming|before I forget|my hands are full|while you''re at it|quick one), {}']
before_sentence: ['', '', '', '', '', '', '(hey|ok|um|so|hmm)[,]']
joins: [' and ', ' and ', ' and then ', ', then ', ' and also ', ', and ']
requests:
  HassTurnOn:
    - {weight: 6, kinds: [light, light, switch, fan, media_player], groups: true, say: ['(turn|switch) on {it}', '(turn|switch|put) {it} on', 'turn on {it}', '={it} on [please]', '(power up|activate|power on) {it}', 'turn {it} back on', '=I (want|need|would like) {it} on', '?can (I|we) (have|get) {it} on']}
    - {kinds: [light], room_domain: light, say: ['=lights on in the {room}', '={room} lights on', 'light up the {room}', '=it''s [too|really] dark in the {room}, (lights on|turn the lights on|give me some light)']}
    - {weight: 2, kinds: [cover, cover, valve], groups: true, say: ['open [up] {it}', 'open {it}', '=I (want|need) {it} open', 'get {it} open']}
    - {weight: 2, kinds: [lock], say: ['lock [up] {it}', 'lock {it}', '(secure|bolt) {it}', '=I want {it} locked']}
    - {kinds: [scene], say: ['(activate|start|turn on) [the] {name} [scene]', 'switch to the {name} scene', '={name} scene [please]']}
    - {kinds: [script], say: ['(run|start|trigger) [the|my] {name} (script|routine)', 'run {name}']}
  HassTurnOff:
    - {weight: 6, kinds: [light, light, switch, fan, media_player], groups: true, say: ['(turn|switch|shut) off {it}', '(turn|switch|shut) {it} off', 'turn off {it}', '={it} off [please]', '(kill|power down|deactivate|power off) {it}', '=I (want|need) {it} off', '=I left {it} on, (switch|turn) that off', '=we don''t need {it} on any more']}
    - {kinds: [light], room_domain: light, say: ['=lights (off|out) in the {room}', '={room} lights (off|out)', '=nobody is in the {room}, (lights off|cut the lights)']}
    - {weight: 2, kinds: [cover, cover, valve], groups: true, say: ['(close|shut) {it}', 'close {it}', '=I (want|need) {it} (closed|shut)']}
    - {weight: 2, kinds: [lock], say: ['unlock {it}', 'unlock {it} [for the cleaner|for the delivery]', '=I need {it} unlocked']}
  HassLightSet:
    - {weight: 3, kinds: [light], groups: true, say: ['(set|dim|put|bring|turn|brighten) {it} to {brightness}', '={it} [to|at] {brightness}', '(set|change) the brightness (of|on|for) {it} to {brightness}', 'set {it} to {brightness} brightness', 'turn {it} (up|down) to {brightness}', '(turn|switch) on {it} at {brightness}', '=I want {it} at {brightness}']}
    - {kinds: [light], groups: true, slots: {brightness: 100}, say: ['(set|turn|put) {it} to (full|maximum|max) brightness', 'make {it} as bright as possible']}
    - {kinds: [light], groups: true, slots: {brightness: 50}, say: ['(set|dim) {it} to half brightness']}
    - {weight: 2, kinds: [light], groups: true, say: ['(make|turn) {it} {color}', '(set|change|switch) {it} to {color}', '={it} {color}', '(change|set) the (color|colour) of {it} to {color}', '=I''d like {it} [in] {color}']}
    - {kinds: [light], groups: true, say: ['make {it} {color} at {brightness}', 'set {it} to {brightness} and {color}', 'set {it} to {kelvin} (kelvin|K)']}
    - {kinds: [light], room_domain: light, say: ['set the brightness in the {room} to {brightness}', 'dim the {room} to {brightness}', '={room} brightness {brightness}']}
  HassSetPosition:
    - {weight: 4, kinds: [cover, cover, valve], groups: true, say: ['(set|move|open|put) {it} to {position}', '={it} [to] {position}', 'set the position of {it} to {position}', '(leave|make) {it} {position} open', 'open {it} {position}']}
    - {kinds: [cover, valve], groups: true, slots: {position: 50}, say: ['(open|close) {it} (halfway|half way)', '={it} half open']}
  HassFanSetSpeed:
    - {kinds: [fan], groups: true, say: ['(set|put|turn) {it} to {percentage} [speed]', 'run {it} at {percentage}', '={it} speed {percentage}', '(change|set) the speed of {it} to {percentage}', 'slow {it} [down] to {percentage}']}
  HassClimateSetTemperature:
    - {kinds: [climate], say: ['(set|put|turn) [the] {name} to {temperature} [degrees]', '={name} [to] {temperature} degrees', 'turn the {name} (up|down) to {temperature}']}
    - {kinds: [climate], say: ['(set|change) the temperature in the {room} to {temperature} [degrees]', '(heat|cool|warm) the {room} to {temperature} [degrees]', 'make it {temperature} degrees in the {room}', '=I''d like the {room} at {temperature} degrees']}
    - {say: ['(set|change) the (temperature|heating) to {temperature} [degrees]', 'make it {temperature} degrees']}
  HassSetVolume:
    - {kinds: [media_player], say: ['(set|put|change) the volume {on} to {volume_level}', '=volume {volume_level} {on}', 'turn the (volume|sound) {on} (up|down) to {volume_level}', 'set the {name} volume to {volume_level}']}
  HassSetVolumeRelative:
    - {weight: 2, kinds: [media_player], slots: {volume_step: up}, say: ['turn (the volume up|up the volume|the sound up) {on}', '=[a bit] louder {on}', 'make {it} louder', 'turn {it} up [a little]', '=I can barely hear {it}, turn it up']}
    - {weight: 2, kinds: [media_player], slots: {volume_step: down}, say: ['turn (the volume down|down the volume|the sound down) {on}', '=[a bit] quieter {on}', 'make {it} (quieter|softer)', 'turn {it} down [a notch]', '={it} is [way] too loud']}
    - {kinds: [media_player], say: ['(raise|increase) the volume {on} by {rise}', '(lower|reduce) the volume {on} by {fall}', 'turn {it} up by {rise}', 'turn {it} down by {fall}']}
  HassMediaPlayerMute:
    - {kinds: [media_player], say: ['mute {it}', 'put {it} on mute', 'mute the (sound|audio) {on}']}
  HassMediaPlayerUnmute:
    - {kinds: [media_player], say: ['unmute {it}', 'take {it} off mute', 'unmute the (sound|audio) {on}']}
  HassMediaPause:
    - {kinds: [media_player], say: ['pause {it}', 'pause (the music|playback|the show|this|the podcast) {on}', 'put {it} on pause', '=pause {on}']}
  HassMediaUnpause:
    - {kinds: [media_player], say: ['(resume|unpause) {it}', '(resume|continue|unpause) (the music|playback|the show) {on}', '(carry on|keep) playing {on}', '=resume {on}']}
  HassMediaNext:
    - {kinds: [media_player], say: ['skip (this song|this one|the track) {on}', '=next (track|song|episode) {on}', '(play|go to|skip to) the next (track|song|one) {on}', '=I hate this song, skip it {on}']}
  HassMediaPrevious:
    - {kinds: [media_player], say: ['go back (a|one) (track|song) {on}', '=previous (track|song|episode) {on}', '(play|go back to) the previous (track|song|one) {on}', 'play the song before this one {on}']}
  HassMediaSearchAndPlay:
    - {kinds: [media_player], say: ['(play|put on|find and play) {search_query} {on}', '=I (want to|would like to) (hear|listen to) {search_query} {on}']}
  HassVacuumStart:
    - {kinds: [vacuum], say: ['start [the] {name}', '(tell|get) [the] {name} to (clean|start cleaning|do the floors)', 'send [the] {name} out to clean', 'have [the] {name} clean up']}
  HassVacuumReturnToBase:
    - {kinds: [vacuum], say: ['send [the] {name} (home|back to base|to its dock|back to the charger)', 'dock [the] {name}', 'tell [the] {name} to go (home|and charge)', '={name} back to base']}
  HassListAddItem:
    - {kinds: [todo], say: ['add {item} to {list}', '(put|stick|write|jot down) {item} on {list}', '=don''t forget to add {item} to {list}', '={item} (goes|needs to go) on {list}']}
  HassListCompleteItem:
    - {kinds: [todo], say: ['(tick|check) off {item} on {list}', 'mark {item} [as] (done|complete) (on|in) {list}', '(tick|check) {item} off {list}', '={item} is done, tick it on {list}']}
  HassListRemoveItem:
    - {kinds: [todo], say: ['(remove|delete|drop|erase) {item} from {list}', '={item} shouldn''t be on {list}, delete it']}
  HassListGetItems:
    - {kinds: [todo], say: ['?(what''s|what is|what have we got) on {list}', '(read|read out|read me|show me) {list}', '?is there anything on {list}']}
  HassStartTimer:
    - {weight: 3, say: ['(set|start) a timer for {span}', '=timer [for] {span}', '(set|start|give me) a {span_adjective} timer', 'count down {span}', '={span_adjective} timer']}
    - {weight: 2, say: ['(set|start) a {timer} timer for {span}', '(set|start|create) a timer for {span} (called|named) {timer}', 'start a {span_adjective} timer for the {timer}', '={timer} timer[,] {span}']}
  HassCancelTimer:
    - {say: ['(cancel|delete|scrap|get rid of) {which}', '=I don''t need {which} any more']}
  HassCancelAllTimers:
    - {weight: 3, say: ['(cancel|clear|delete|stop|get rid of) (all timers|all my timers|every timer|all of the timers)']}
    - {kinds: [light], say: ['(cancel|clear) all [the] timers in the {room}']}
  HassIncreaseTimer:
    - {say: ['add {span} to {which}', '(extend|increase|lengthen) {which} by {span}', 'put {span} more on {which}', '={which} needs {span} more']}
  HassDecreaseTimer:
    - {say: ['(take|knock) {span} off {which}', '(shorten|reduce|cut) {which} by {span}', '(remove|subtract) {span} from {which}']}
  HassPauseTimer:
    - {say: ['(pause|freeze) {which}', 'put {which} on hold', 'pause {which} for now']}
  HassUnpauseTimer:
    - {say: ['(resume|unpause|continue) {which}', 'let {which} (run again|carry on)']}
  HassTimerStatus:
    - {say: ['?how (long|much time) is left on {which}', '?is {which} (nearly done|still running)', 'check [on] {which}', '=time left on {which}', '?when does {which} (go off|finish)']}
  HassBroadcast:
    - {dictated: true, say: ['(announce|broadcast) [that] {message}', 'tell (everyone|the whole house|everybody) [that] {message}', 'make an announcement: {message}', 'say on all speakers that {message}']}
  HassGetCurrentTime:
    - {say: ['?what time is it [now|right now]', '?what''s (the time|the date|today''s date)', '?(what|which) day is it [today]', 'tell me the (time|date)', '?have you got the time', '?is it (noon|midnight|Friday) yet']}
  HassGetState:
    - {weight: 3, kinds: [light, light, switch, fan, media_player], say: ['?is {it} [still] (on|off|running)', '?did (I|we|someone) leave {it} on', '(check|tell me|see) (if|whether) {it} is (on|off)', '?what''s the (state|status) of {it}', '?did (I|you) (turn|switch) off {it}']}
    - {kinds: [light], say: ['?how bright is {it}', '?what (colour|color) is {it} [set to]', '?are (the|any) lights [still] (on|off) in the {room}', '?(which|how many) lights are (on|off)', '?is anything [still] on in the {room}']}
    - {weight: 2, kinds: [cover, valve], say: ['?is {it} [still] (open|closed|shut)', '?how far open is {it}', '?did (I|we|anyone) (close|open) {it}', 'check (if|whether) {it} is (open|closed)']}
    - {weight: 2, kinds: [lock], say: ['?is {it} (locked|unlocked)', '?did (I|we) [remember to] lock {it}', '?(are all the doors|is everything) locked', 'tell me if {it} is locked']}
    - {weight: 2, kinds: [sensor], say: ['?what''s the {name} [right now|at]', '(give|tell) me the {name}', '?what does the {name} (say|read|show)', '?{name}']}
    - {kinds: [climate], say: ['?how (warm|cold|hot) is it in the {room}', '?what''s the temperature in the {room}', '?what is {it} set to']}
    - {kinds: [binary_sensor], say: ['?(is|has) {it} triggered', '?does {it} show anything']}
    - {kinds: [person], say: ['?is {name} [at|back] home', '?where is {name}']}
    - {kinds: [vacuum], say: ['?is [the] {name} (docked|still cleaning|charging)']}
values:
  color: [red, blue, green, purple, orange, yellow, pink, white, teal, magenta, amber, turquoise, violet, cyan]
  kelvin: [2200, 2700, 3000, 3500, 4000, 5000, 6500]
  timer: [pasta, laundry, tea, eggs, pizza, rice, homework, bread, workout, oven, bath, parking, hair dye, sourdough]
  item: [oat milk, batteries, bin bags, olive oil, AA batteries, light bulbs, cat litter, sunscreen, passport photos, descale kettle, printer ink, tomatoes, phone charger, stamps, Greek yoghurt, fix gutter, dish soap, birthday candles, rye flour, duct tape]
  search_query: [Nina Simone, Kind of Blue, lo-fi beats, Radiohead, whale sounds, bossa nova, Bluey, Fleetwood Mac, Goldberg Variations, nineties hip hop, Daft Punk, sea shanties]
  message: [dinner is ready, we leave in ten minutes, the taxi is here, "it's time for bed", someone needs to let the dog out, the film is starting, Grandma has arrived, the lights are going off soon, "I'm on a call until three", the back door must stay locked]
follow_ups: ['(and|now|also) {it} [too|as well]', '[do the] same (for|with) {it}', '{it} (too|as well)']
corrections: ['{}, no wait, {it}', '{}, sorry, I mean {it}', '{}... actually no, {it} instead', '{}, er, not that one, {it}']
exceptions:
  HassTurnOn: ['(turn|switch) on {all} (except|but not|apart from|other than) {it}', '(turn|switch) {all} on, but leave {it} (alone|off)']
  HassTurnOff: ['(turn|switch) off {all} (except|but|apart from|except for) {it}', '(turn|switch) {all} off, but (leave|keep) {it} on']
negations: ['(don''t|do not|please don''t) {}', '(don''t|do not) {} (yet|just yet|right now)', 'whatever you do, don''t {}', 'no need to {}']
idle:
  - '=(good morning|hello there|hi|good evening|hey there)[, how are you|, I''m back]'
  - '=(never mind|forget it|that''s all for now|nothing, sorry|I wasn''t talking to you)'
  - 'tell me (a joke|a riddle|a bedtime story|something about owls|a joke about lamps)'
  - '(write|make up) a (poem|limerick|haiku) about (the kitchen|my lamp|autumn|locked doors)'
  - '=I (really like|just bought|am thinking of replacing|finally dusted) {it}'
  - '={it} (was a present from my aunt|cost a fortune|looks great there|is older than I am)'
  - '?what (colour should I paint|plants would suit|rug would look good in) the {room}'
  - '(order|buy) (a new doormat|two cinema tickets|flowers for Saturday) online'
  - '(email|phone|text) (the landlord|my sister|the plumber)'
  - '(rename|factory reset|update the firmware of|find the warranty for) {it}'
  - '=(I''m so tired today|what a day|you''re getting good at this|that was a lovely dinner)'
knowledge:
  - '?who (wrote Middlemarch|painted Guernica|invented the light bulb|built the first thermostat|designed the Eiffel Tower)'
  - '?how (do LED bulbs|does a heat pump|do smart locks|does a dimmer|do robot vacuums) work'
  - '?why (do cats purr|is the sky blue|do bulbs flicker|do fans make you feel cooler|does wood creak at night)'
