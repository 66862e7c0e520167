# A hub's tools, by intent. `names` are verb_noun pairs. `like` lists the tools that might stand in for
# this one, so that a request for it is not `none` beside them. `!` marks a required slot.
intents:
  HassTurnOn:
    group: home
    names: [turn_on, switch_on, activate_device, power_on]
    about: [Turn on or activate a device, 'Switches on, opens or starts the targeted entities.', 'Power on one device, or every device of a type in an area.', Activate something in the home]
    also: ['It also opens covers and valves, and locks a lock.', 'On a lock this means locking; on a blind, door or valve, opening.', 'Also the way to lock, to open, and to run a scene or script.']
    slots: [name, area, floor, domain, device_class]
  HassTurnOff:
    group: home
    names: [turn_off, switch_off, deactivate_device, power_off]
    about: [Turn off or deactivate a device, 'Switches off, closes or stops the targeted entities.', 'Power off one device, or every device of a type in an area.', Deactivate something in the home]
    also: ['It also closes covers and valves, and unlocks a lock.', 'On a lock this means unlocking; on a blind, door or valve, closing.', Also the way to unlock and to close.]
    slots: [name, area, floor, domain, device_class]
  HassLightSet:
    group: light
    kinds: [light]
    names: [set_light, adjust_light, change_light_settings]
    about: [Change how bright a light is or what colour it shows, 'Adjust brightness, color or white tone of lights.', Dim or recolour lights]
    slots: [name, area, floor, domain, brightness, color, kelvin]
  HassSetPosition:
    group: cover
    kinds: [cover, valve]
    names: [set_position, move_to_position, set_opening]
    about: [Move a cover or valve to a given position, 'Partly open a blind, curtain, shutter or valve.', Set how far open something is]
    slots: [name, area, floor, domain, device_class, position]
  HassFanSetSpeed:
    group: fan
    kinds: [fan]
    names: [set_fan_speed, set_airflow, change_fan_level]
    about: [Run a fan at a given percentage, Change how fast a fan spins., Fan speed control]
    slots: [name, area, floor, domain, percentage!]
  HassClimateSetTemperature:
    group: climate
    names: [set_temperature, set_thermostat, change_setpoint]
    about: [Choose the temperature that a thermostat aims for, Change the heating or cooling setpoint., Heat or cool to a target temperature]
    slots: [temperature!, area, name, floor]
  HassSetVolume:
    group: media
    kinds: [media_player]
    names: [set_volume, set_loudness, set_volume_level]
    about: [Put a player's volume at an exact percentage, Set the absolute volume of a speaker or TV.]
    slots: [name, area, floor, domain, volume_level!]
    like: [HassSetVolumeRelative]
  HassSetVolumeRelative:
    group: media
    names: [step_volume, adjust_volume, nudge_volume]
    about: [Make a player louder or quieter than it is now, 'Raise or lower the volume, by a step or by an amount.']
    slots: [volume_step!, name, area, floor]
    like: [HassSetVolume]
  HassMediaPlayerMute:
    group: media
    kinds: [media_player]
    names: [mute_player, mute_sound, mute_media]
    about: [Mute a speaker or TV, Silence a player without stopping it.]
    slots: [name, area, domain]
    like: [HassSetVolume, HassSetVolumeRelative]
  HassMediaPlayerUnmute:
    group: media
    kinds: [media_player]
    names: [unmute_player, unmute_sound, restore_sound]
    about: [Unmute a speaker or TV, Bring back the sound of a muted player.]
    slots: [name, area, domain]
    like: [HassSetVolume, HassSetVolumeRelative]
  HassMediaPause:
    group: media
    kinds: [media_player]
    names: [pause_media, pause_playback, pause_player]
    about: [Pause what is playing, Hold playback on a speaker or TV.]
    slots: [name, area, floor, domain]
  HassMediaUnpause:
    group: media
    kinds: [media_player]
    names: [resume_media, resume_playback, continue_playback]
    about: [Carry on with paused playback, Resume a player that was paused.]
    slots: [name, area, floor, domain]
    like: [HassMediaSearchAndPlay]
  HassMediaNext:
    group: media
    kinds: [media_player]
    names: [next_track, skip_track, play_next]
    about: [Jump to the following track or episode, Skip ahead one item in the queue.]
    slots: [name, area, floor, domain]
  HassMediaPrevious:
    group: media
    kinds: [media_player]
    names: [previous_track, replay_last, play_previous]
    about: [Go back to the preceding track or episode, Step back one item in the queue.]
    slots: [name, area, floor, domain]
  HassMediaSearchAndPlay:
    group: media
    names: [search_and_play, play_media, find_and_play]
    about: [Look something up in the media library and start it, 'Find a song, artist or show and play the best match.']
    slots: [search_query!, name, area, floor]
    like: [HassMediaUnpause]
  HassVacuumStart:
    group: vacuum
    kinds: [vacuum]
    names: [start_vacuum, start_cleaning, run_vacuum]
    about: [Send a robot vacuum out to clean, Begin a cleaning run.]
    slots: [name, area, floor, domain]
    like: [HassTurnOn]
  HassVacuumReturnToBase:
    group: vacuum
    kinds: [vacuum]
    names: [dock_vacuum, return_to_dock, send_vacuum_home]
    about: [Send a robot vacuum back to its dock, End the cleaning run and go to the charger.]
    slots: [name, area, domain]
    like: [HassTurnOff]
  HassListAddItem:
    group: todo
    names: [add_item, add_to_list, append_entry]
    about: [Put a new entry on a list, Add something to one of the to-do or shopping lists.]
    slots: [item!, list!]
  HassListCompleteItem:
    group: todo
    names: [complete_item, check_off_item, mark_done]
    about: [Tick off an entry of a list, Mark a list entry as done. It stays on the list.]
    slots: [item!, list!]
    like: [HassListRemoveItem]
  HassListRemoveItem:
    group: todo
    names: [remove_item, delete_from_list, drop_entry]
    about: [Delete an entry from a list, Take an entry off a list for good.]
    slots: [item!, list!]
    like: [HassListCompleteItem]
  HassListGetItems:
    group: todo
    names: [get_items, read_list, show_entries]
    about: [Read out the entries of a list, Find out what is on a to-do or shopping list.]
    slots: [list!]
    like: [HassGetState]
  HassStartTimer:
    group: timer
    names: [start_timer, create_timer, begin_countdown]
    about: [Begin a countdown, 'Create a timer, with a name if one is given.']
    slots: [hours, minutes, seconds, timer]
  HassCancelTimer:
    group: timer
    names: [cancel_timer, delete_timer, discard_countdown]
    about: [Cancel one timer, Throw away a single countdown.]
    slots: [start_hours, start_minutes, start_seconds, timer, area]
    like: [HassCancelAllTimers, HassPauseTimer]
  HassCancelAllTimers:
    group: timer
    names: [cancel_all_timers, clear_timers, delete_every_timer]
    about: [Cancel every timer, Throw away all countdowns at once.]
    slots: [area]
    like: [HassCancelTimer]
  HassIncreaseTimer:
    group: timer
    names: [extend_timer, add_time, increase_timer]
    about: [Give a running timer more time, Lengthen a countdown.]
    slots: [hours, minutes, seconds, start_hours, start_minutes, start_seconds, timer, area]
  HassDecreaseTimer:
    group: timer
    names: [shorten_timer, subtract_time, decrease_timer]
    about: [Take time off a running timer, Shorten a countdown.]
    slots: [hours, minutes, seconds, start_hours, start_minutes, start_seconds, timer, area]
  HassPauseTimer:
    group: timer
    names: [pause_timer, hold_timer, freeze_countdown]
    about: [Put a timer on hold, Pause a countdown so that it can go on later.]
    slots: [start_hours, start_minutes, start_seconds, timer, area]
  HassUnpauseTimer:
    group: timer
    names: [resume_timer, continue_timer, unpause_countdown]
    about: [Let a paused timer run on, Resume a countdown that is on hold.]
    slots: [start_hours, start_minutes, start_seconds, timer, area]
  HassTimerStatus:
    group: timer
    names: [timer_status, get_time_left, check_timers]
    about: [Tell how long the timers have left, Check on running or paused countdowns.]
    slots: [start_hours, start_minutes, start_seconds, timer, area]
    like: [HassGetState]
  HassBroadcast:
    group: speech
    names: [broadcast_message, announce_message, make_announcement]
    about: [Speak a message on every speaker in the house, Announce something to the whole household.]
    slots: [message!]
  HassGetCurrentTime:
    group: clock
    camel: [GetDateTime, CurrentDateAndTime, HassGetClock]
    names: [get_date_time, read_clock, current_datetime]
    about: [Tell today's date and the time of day, 'The present time, weekday and date.']
    slots: []
    like: [HassGetState]
  HassGetState:
    group: home
    camel: [GetLiveState, GetHomeStatus, ReadLiveContext, HassGetState, GetCurrentContext]
    names: [get_live_state, read_states, get_home_status, fetch_snapshot]
    about:
      - Read the present state of the devices and sensors
      - Returns what every device is doing right now and all sensor readings. Call it for any question about how things stand in the home.
      - 'Live values of the home: on or off, open or closed, locked, temperatures, levels, who is in. The device list holds no states, so answer such questions from this.'
    slots: []
same: {HassGetCurrentDate: HassGetCurrentTime, HassClimateGetTemperature: HassGetState}

# The first name is the one that intent-style tools use.
slots:
  name: {names: [name, name, device, device_name, entity, target], type: string, about: [Name of the device as listed, 'Which device, by its listed name']}
  area: {names: [area, area, room, area_name, zone], type: string, about: [Name of the area, 'Room to act on, as listed']}
  floor: {names: [floor, floor, storey, floor_name], type: string, about: [Name of the floor]}
  domain: {names: [domain, domain, device_type, kind], about: [Type of the devices, 'Kind of device, as in the list']}
  device_class: {names: [device_class, device_class, subtype, cover_type], about: [Narrows covers to one sort]}
  brightness: {names: [brightness, brightness_pct, level], type: integer, range: [0, 100], about: ['Percent, from 0 (dark) to 100 (full)', Brightness in percent]}
  color: {names: [color, colour, color_name], type: string, about: [Name of a colour]}
  kelvin: {names: [temperature, kelvin, color_temp], type: integer, about: [White tone in kelvin]}
  position: {names: [position, percent_open, opening], type: integer, range: [0, 100], about: ['0 is shut, 100 fully open']}
  percentage: {names: [percentage, speed, speed_pct], type: integer, range: [0, 100], about: [Speed in percent]}
  temperature: {names: [temperature, degrees, setpoint], type: number, about: [Target in degrees]}
  volume_level: {names: [volume_level, volume, percent], type: integer, range: [0, 100], about: [Volume in percent]}
  volume_step: {names: [volume_step, step, change], about: ['up, down, or a signed number of percent']}
  search_query: {names: [search_query, query, what], type: string, about: [What to look for]}
  item: {names: [item, entry, text], type: string, about: [The entry]}
  list: {names: [name, list, list_name, todo_list], type: string, about: [Name of the list]}
  timer: {names: [name, name, label, timer_name], type: string, about: [What the timer is called]}
  message: {names: [message, text, announcement], type: string, about: [Words to speak]}
  hours: {names: [hours], type: integer}
  minutes: {names: [minutes], type: integer}
  seconds: {names: [seconds], type: integer}
  start_hours: {names: [start_hours], type: integer, about: [Hours that the timer was first set for]}
  start_minutes: {names: [start_minutes], type: integer, about: [Minutes that the timer was first set for]}
  start_seconds: {names: [start_seconds], type: integer, about: [Seconds that the timer was first set for]}
classes: [awning, blind, curtain, damper, door, garage, gate, shade, shutter, window]
other_classes: [outlet, switch, tv, speaker, receiver, water, gas]
namespaces: [hub, assist, smarthome, house, intent, ha]

system:
  opening:
    - You are the voice assistant of a smart home.
    - You run this household's home hub. People talk to you through speakers around the house.
    - Act as a home automation helper, and operate the devices below with your tools.
    - Your name is Juno and you look after a connected house.
    - This is a spoken conversation with someone at home.
    - You control a flat's lights, appliances and sensors.
  extra:
    - Keep replies short, since they are read aloud.
    - Use plain sentences, with no markdown or emoji.
    - Questions about the wider world are answered from what you know, without a tool.
    - Never claim to have done something unless a tool did it.
    - Reply in the language of the user.
    - Spell names exactly as they are listed, even when the user says an alias.
    - Do not ask for confirmation before acting.
    - Be friendly, and do not make up devices.
    - The list says what exists, not what state it is in.
  with_domain:
    - To control one device, give its {name} and {domain}. To control a room, give the {area} and {domain}.
    - Target a device by {name} plus {domain}, and a whole area by {area} plus {domain}.
    - Prefer just {name} and {domain} for a single device, and just {area} and {domain} for an area.
  name_alone:
    - One device needs only its {name}. For a room, give the {area} and {domain}.
    - Target a single device by {name} alone.
    - ''
    - ''
  HassTurnOn: ['Locking and opening are done with {tool}.', 'Call {tool} to lock a lock or to open a cover or valve.']
  HassTurnOff: ['Unlocking and closing are done with {tool}.', 'Call {tool} to unlock a lock or to close a cover or valve.']
  HassGetState: ['For anything about the present state of the home, call {tool}.', 'You cannot see current values: get them from {tool} first.', '']
  heading: ['Devices:', 'The home has these devices and areas:', 'What you can control:', '## Entities', 'Inventory of the house:']
