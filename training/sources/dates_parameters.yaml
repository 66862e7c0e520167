# How developers ask for each kind of value.
names:
  date: [date, date, date, day, on_date, targetDate]
  time: [time, time, at, start_time]
  moment: [when, at, datetime, start, time, date_time, startTime]
  days: [[start_date, end_date], [from, to], [first_day, last_day], [startDate, endDate], [date_from, date_to]]
  moments: [[start, end], [start_time, end_time], [startsAt, endsAt], [timeMin, timeMax], [from, to]]
date:
  - {type: string, format: date}
  - {type: string, format: date}
  - {type: string, description: YYYY-MM-DD}
  - {type: string, description: "The date, in the format YYYY-MM-DD."}
  - {type: string, description: ISO 8601 date}
  - {type: string, description: "Day as DD.MM.YYYY"}
  - {type: string, description: "In the form MM/DD/YYYY."}
  - {type: string, description: "DD/MM/YYYY"}
  - {type: string, pattern: '^\d{4}-\d{2}-\d{2}$'}
time:
  - {type: string, format: time}
  - {type: string, description: "HH:MM"}
  - {type: string, description: "Time of day, 24-hour HH:MM."}
  - {type: string, description: "In the format HH:MM:SS"}
  - {type: string, pattern: '^([01]\d|2[0-3]):[0-5]\d$'}
moment:
  - {type: string, format: date-time}
  - {type: string, format: date-time}
  - {type: string, format: date-time, description: "With the user's offset."}
  - {type: string, description: ISO 8601 date and time}
  - {type: string, description: RFC 3339 timestamp}
  - {type: string, description: "YYYY-MM-DD HH:MM"}
  - {type: string, description: "Such as 2024-05-01T09:00:00"}
  - {type: string, pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?$'}
  - {type: integer, description: Unix timestamp}
  - {type: number, description: Milliseconds since the epoch.}
own_words:
  - {type: string, description: "As the user said it, e.g. 'next Monday'."}
  - {type: string, description: In natural language.}
  - {type: string, description: "The user's own words for when."}
# A name, its schema, and the unit of a number.
length:
  - [minutes, {type: integer}, minute]
  - [duration_minutes, {type: integer}, minute]
  - [duration, {type: number, description: Length in minutes.}, minute]
  - [seconds, {type: integer}, second]
  - [duration, {type: integer, description: In seconds.}, second]
  - [durationMs, {type: integer}, millisecond]
  - [hours, {type: number}, hour]
  - [duration, {type: string, format: duration}, ""]
  - [length, {type: string, description: "ISO 8601 duration, e.g. PT45M"}, ""]
