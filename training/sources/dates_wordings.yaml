# How each language words days, times and lengths.
# In a clock: H and HH count to 24, h to 12, n is the next hour, r the minutes to it, and a w means in words.
en:
  numbers: zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty
  tens: {24: twenty four, 25: twenty-five, 30: thirty, 35: thirty five, 36: thirty-six, 40: forty, 45: forty-five, 48: forty eight, 50: fifty, 55: fifty five, 90: ninety}
  ordinals: first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth twenty-first twenty-second twenty-third twenty-fourth twenty-fifth twenty-sixth twenty-seventh twenty-eighth twenty-ninth thirtieth thirty-first
  weekdays: Monday Tuesday Wednesday Thursday Friday Saturday Sunday
  months: January February March April May June July August September October November December
  near:
    today: [today, today, later today]
    tomorrow: [tomorrow, tomorrow, tomorrow, tomorrow, tmrw, tomorow]
    day after tomorrow: [the day after tomorrow, day after tomorrow]
    yesterday: [yesterday]
    day before yesterday: [the day before yesterday]
  weekday: ["on {w}", "on {w}", "{w}", "on {w3}"]
  this: ["this {w}", "this {w}", "this {w3}"]
  next: ["next {w}", "next {w}", "next {w3}"]
  last: ["last {w}", "last {w}", "this past {w}", "on {w}"]
  next_week: ["{w} next week", "next week {w}", "on {w} of next week", "next week on {w}"]
  this_week: ["{w} this week", "this week on {w}"]
  last_week: ["{w} last week", "last week on {w}"]
  date: ["on {M} {d}", "on {M} {th}", "on the {th} of {M}", "on {d} {M}", "{M3} {d}", "on {M3} {th}", "on {d} {M3}", "on the {dw} of {M}", "on {M} {dw}", "on {w}, {M} {d}", "on {w} the {th} of {M}", "{th} {M}"]
  year: ["on {M} {d}, {y}", "on {d} {M} {y}", "on {y}-{mm}-{dd}", "on {y}-{mm}-{dd}", "{M3} {th} {y}", "on the {th} of {M} {y}", "on {dd}.{mm}.{y}", "on the {dw} of {M}, {y}", "{y}/{m}/{d}", "{d}-{M3}-{y}", "on {w}, {M} {th}, {y}"]
  nth: ["on the {th}", "on the {th}", "on the {dw}", "on {w} the {th}"]
  ahead: ["in {x}", "in {x}", "in {x}", "{x} from now"]
  ago: ["{x} ago"]
  edges:
    end of this month: [at the end of the month, on the last day of this month]
    start of next month: [on the first of next month, at the start of next month]
    end of next month: [at the end of next month]
    end of this year: [at the end of the year]
  periods: {this week: this week, last week: last week, next week: next week, this month: this month, last month: last month, next month: next month, this year: this year, last year: last year, last quarter: last quarter, this quarter: this quarter}
  recent: ["in the last {x}", "over the past {x}", "for the last {x}"]
  month: ["in {M}", "for {M}"]
  units: {second: [second, seconds], minute: [minute, minutes], hour: [hour, hours], day: [day, days], week: [week, weeks], month: [month, months]}
  short: {second: [" sec", " secs", s], minute: [" min", " mins", min], hour: [h, " hrs"]}
  one: {second: a second, minute: a minute, hour: an hour, day: a day, week: a week, month: a month}
  lengths: {30 minutes: [half an hour], 15 minutes: [a quarter of an hour], 45 minutes: [three quarters of an hour], 90 minutes: [an hour and a half, one and a half hours, 1.5 hours], 150 minutes: [two and a half hours, 2.5 hours], 2 hours: [a couple of hours], 2 weeks: [a fortnight], 30 seconds: [half a minute], 90 seconds: [a minute and a half]}
  and: [" and ", " "]
  parts: [in the morning, in the afternoon, in the evening, at night]
  day_parts: [morning, afternoon, evening, night]
  clock:
    0: ["{h}{ap}", "{h}{ap}", "{h}{ap}", "{h} {ap}", "{h} {ap}", "{h}", "{h}", "{hw}", "{h} o'clock", "{hw} {ap}", "{h} {part}", "{hw} {part}", "{hw} o'clock {part}", "{HH}:00", "{h}:00 {ap}"]
    15: ["quarter past {hw}", "quarter past {h} {part}", "a quarter after {hw} {part}", "quarter past {h} {ap}"]
    30: ["half past {hw}", "half past {h} {part}", "half past {hw} {part}", "half past {h} {ap}", "{hw} thirty", "{h}:30"]
    45: ["quarter to {nw}", "quarter to {nw} {part}", "a quarter to {n} {part}", "quarter to {n}{ap}"]
    past: ["{m} past {h} {part}", "{mw} past {hw}", "{m} past {h} {ap}", "{m} minutes after {hw} {ap}"]
    to: ["{r} to {n} {part}", "{rw} to {nw} {part}", "{r} to {n} {ap}", "{r} to {n}", "{rw} to {nw} {ap}", "{r} minutes before {n}{ap}", "{r} minutes to {nw}"]
    any: ["{h}:{MM}{ap}", "{h}:{MM}{ap}", "{h}:{MM} {ap}", "{h}:{MM}", "{h}.{MM}{ap}", "{HH}:{MM}", "{HH}:{MM}", "{h}:{MM} {part}", "{hw} {mw} {ap}", "{h} {MM} {ap}", "{h}{MM} {ap}"]
  noon: [noon, midday]
  midnight: [midnight, 12 midnight, 12 at night, 12am]
  at: ["at {t}", "at {t}", "at {t}", "at {t}", "at {t}", "at {t} sharp", "at around {t}"]
  moment: ["{day} {at}", "{day} {at}", "{day} {at}", "{at} {day}", "{day}, {at}"]
  joined: "{day} {dp} at {t}"
  between: ["from {a} to {b}", "from {a} to {b}", "from {a} until {b}", "{a}-{b}", "{a} - {b}", "between {a} and {b}", "{a} to {b}", "from {a} till {b}"]
  days: ["from {a} to {b}", "from {a} to {b}", "from {a} until {b}", "from {a} through {b}", "between {a} and {b}", "{a} to {b}"]
  same_month: ["{M} {d}-{e}", "from {M} {d} to {e}", "from the {th} to the {eth} of {M}", "{d}-{e} {M}", "from {d} to {e} {M}"]
  lead: "^(on|at) (around )?"
  for: ["for {x}", "for {x}", "for {x}", "for about {x}", "for {x} or so"]
  correction: ["{a}, no wait, {b}", "{a} no wait {b}", "{a}, sorry, I mean {b}", "{a}... actually {b}", "{a} (scratch that, {b})"]
  fixes: {later today morning: this morning, later today afternoon: this afternoon, later today evening: this evening, later today night: tonight, today morning: this morning, today afternoon: this afternoon, today evening: tonight, today night: tonight, yesterday night: last night, before last night: before yesterday night}
de:
  numbers: null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn zwanzig
  tens: {24: vierundzwanzig, 25: fünfundzwanzig, 30: dreißig, 36: sechsunddreißig, 40: vierzig, 45: fünfundvierzig, 48: achtundvierzig, 50: fünfzig, 90: neunzig}
  weekdays: Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag
  months: Januar Februar März April Mai Juni Juli August September Oktober November Dezember
  near: {today: [heute], tomorrow: [morgen], day after tomorrow: [übermorgen], yesterday: [gestern], day before yesterday: [vorgestern]}
  weekday: ["am {w}", "{w}"]
  this: ["diesen {w}"]
  next: ["nächsten {w}", "am kommenden {w}"]
  last: ["letzten {w}", "am vergangenen {w}"]
  next_week: ["nächste Woche {w}", "am {w} nächster Woche"]
  this_week: ["diese Woche {w}"]
  last_week: ["letzte Woche {w}"]
  date: ["am {d}. {M}", "am {d}. {M}", "am {d}.{m}.", "am {w}, den {d}. {M}"]
  year: ["am {d}. {M} {y}", "am {dd}.{mm}.{y}"]
  nth: ["am {d}."]
  ahead: ["in {x}"]
  ago: ["vor {x}"]
  periods: {this week: diese Woche, last week: letzte Woche, next week: nächste Woche, last month: letzten Monat, this month: diesen Monat}
  units: {second: [Sekunde, Sekunden], minute: [Minute, Minuten], hour: [Stunde, Stunden], day: [Tag, Tagen], week: [Woche, Wochen], month: [Monat, Monaten]}
  one: {hour: einer Stunde, week: einer Woche, month: einem Monat}
  lengths: {30 minutes: [einer halben Stunde], 15 minutes: [einer Viertelstunde], 90 minutes: [anderthalb Stunden, eineinhalb Stunden], 45 minutes: [einer Dreiviertelstunde], 150 minutes: [zweieinhalb Stunden], 30 seconds: [einer halben Minute]}
  and: [" und "]
  parts: [morgens, nachmittags, abends, abends]
  day_parts: [früh, Nachmittag, Abend, Abend]
  clock:
    0: ["{H} Uhr", "{H} Uhr", "{h} Uhr {part}", "{hw} Uhr {part}", "{hw}"]
    15: ["Viertel nach {hw}", "Viertel nach {h} {part}", "viertel nach {hw} {part}", "Viertel nach {h}"]
    30: ["halb {nw}", "halb {n} {part}", "halb {nw} {part}"]
    45: ["Viertel vor {nw}", "Viertel vor {n} {part}"]
    past: ["{m} nach {h} {part}", "{mw} nach {hw}"]
    to: ["{r} vor {n} {part}", "{rw} vor {nw}"]
    any: ["{H}:{MM} Uhr", "{HH}:{MM}", "{H}.{MM} Uhr", "{H} Uhr {m}"]
  noon: [Mittag, zwölf Uhr mittags]
  midnight: [Mitternacht, zwölf Uhr nachts, 12 Uhr in der Nacht, 0 Uhr]
  at: ["um {t}"]
  joined: "{day} {dp} um {t}"
  between: ["von {a} bis {b}", "zwischen {a} und {b}"]
  days: ["vom {a} bis {b}"]
  same_month: ["vom {d}. bis {e}. {M}"]
  lead: "^am "
  for: ["für {x}"]
  correction: ["{a}, nein, {b}"]
  fixes: {eins Uhr: ein Uhr, für einer halben: für eine halbe, für einer: für eine, vom morgen: von morgen, vom heute: von heute}
es:
  numbers: cero una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis diecisiete dieciocho diecinueve veinte
  tens: {24: veinticuatro, 25: veinticinco, 30: treinta, 36: treinta y seis, 40: cuarenta, 45: cuarenta y cinco, 48: cuarenta y ocho, 50: cincuenta, 90: noventa}
  weekdays: lunes martes miércoles jueves viernes sábado domingo
  months: enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
  near: {today: [hoy], tomorrow: [mañana], day after tomorrow: [pasado mañana], yesterday: [ayer], day before yesterday: [anteayer]}
  weekday: ["el {w}"]
  this: ["este {w}"]
  next: ["el próximo {w}", "el {w} que viene"]
  last: ["el {w} pasado"]
  next_week: ["el {w} de la semana que viene", "el {w} de la próxima semana"]
  date: ["el {d} de {M}", "el {w} {d} de {M}"]
  year: ["el {d} de {M} de {y}", "el {dd}/{mm}/{y}", "el {dw} de {M} de {y}"]
  ordinals: primero dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis diecisiete dieciocho diecinueve veinte veintiuno veintidós veintitrés veinticuatro veinticinco veintiséis veintisiete veintiocho veintinueve treinta treinta~y~uno
  nth: ["el día {d}"]
  ahead: ["en {x}", "dentro de {x}"]
  ago: ["hace {x}"]
  periods: {this week: esta semana, last week: la semana pasada, next week: la semana que viene, last month: el mes pasado, this month: este mes}
  units: {second: [segundo, segundos], minute: [minuto, minutos], hour: [hora, horas], day: [día, días], week: [semana, semanas], month: [mes, meses]}
  one: {hour: una hora, week: una semana, month: un mes}
  lengths: {30 minutes: [media hora], 15 minutes: [un cuarto de hora], 90 minutes: [hora y media], 45 minutes: [tres cuartos de hora], 150 minutes: [dos horas y media], 30 seconds: [medio minuto]}
  and: [" y "]
  parts: [de la mañana, de la tarde, de la tarde, de la noche]
  clock:
    0: ["las {h} {part}", "las {hw} {part}", "las {HH}:00", "las {hw}", "las {h} {ap}"]
    15: ["las {hw} y cuarto {part}", "las {h} y cuarto"]
    30: ["las {hw} y media {part}", "las {h} y media"]
    45: ["las {nw} menos cuarto {part}", "las {n} menos cuarto", "las {n} menos cuarto {part}"]
    past: ["las {h} y {m} {part}", "las {hw} y {mw}"]
    to: ["las {n} menos {r} {part}", "las {nw} menos {rw}"]
    any: ["las {HH}:{MM}", "las {h}:{MM} {part}"]
  at: ["a {t}"]
  between: ["de {a} a {b}", "desde {a} hasta {b}"]
  days: ["desde {a} hasta {b}"]
  same_month: ["del {d} al {e} de {M}"]
  for: ["durante {x}", "por {x}"]
  correction: ["{a}, no, mejor {b}"]
  fixes: {las una: la una, "las 1 ": "la 1 ", "las 1:": "la 1:", "~": " "}
nl:
  numbers: nul één twee drie vier vijf zes zeven acht negen tien elf twaalf dertien veertien vijftien zestien zeventien achttien negentien twintig
  tens: {24: vierentwintig, 25: vijfentwintig, 30: dertig, 36: zesendertig, 40: veertig, 45: vijfenveertig, 48: achtenveertig, 50: vijftig, 90: negentig}
  weekdays: maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
  months: januari februari maart april mei juni juli augustus september oktober november december
  near: {today: [vandaag], tomorrow: [morgen], day after tomorrow: [overmorgen], yesterday: [gisteren], day before yesterday: [eergisteren]}
  weekday: ["op {w}", "{w}", "op {w3}."]
  this: ["deze {w}"]
  next: ["volgende {w}", "aanstaande {w}", "komende {w}"]
  last: ["afgelopen {w}", "vorige {w}"]
  next_week: ["volgende week {w}"]
  this_week: ["deze week {w}"]
  last_week: ["vorige week {w}"]
  date: ["op {d} {M}", "op {w} {d} {M}"]
  year: ["op {d} {M} {y}", "op {dd}-{mm}-{y}", "op de {dw} {M} {y}", "op de {d}e van {M} {y}"]
  nth: ["op de {d}e", "op {w} de {d}e", "op de {dw}"]
  ordinals: eerste tweede derde vierde vijfde zesde zevende achtste negende tiende elfde twaalfde dertiende veertiende vijftiende zestiende zeventiende achttiende negentiende twintigste eenentwintigste tweeëntwintigste drieëntwintigste vierentwintigste vijfentwintigste zesentwintigste zevenentwintigste achtentwintigste negenentwintigste dertigste eenendertigste
  ahead: ["over {x}"]
  ago: ["{x} geleden"]
  periods: {this week: deze week, last week: vorige week, next week: volgende week, last month: vorige maand, this month: deze maand}
  units: {second: [seconde, seconden], minute: [minuut, minuten], hour: [uur, uur], day: [dag, dagen], week: [week, weken], month: [maand, maanden]}
  one: {hour: een uur, week: een week, month: een maand}
  lengths: {30 minutes: [een half uur], 15 minutes: [een kwartier], 45 minutes: [drie kwartier], 90 minutes: [anderhalf uur], 150 minutes: [tweeënhalf uur], 30 seconds: [een halve minuut]}
  and: [" en "]
  parts: ["'s ochtends", "'s middags", "'s avonds", "'s avonds"]
  day_parts: ["~ochtend", "~middag", "~avond", "~avond"]
  clock:
    0: ["{h} uur {part}", "{hw} uur {part}", "{HH}:00", "{H} uur", "{hw} uur"]
    15: ["kwart over {hw}", "kwart over {h} {part}"]
    30: ["half {nw}", "half {n} {part}", "half {nw} {part}"]
    45: ["kwart voor {nw}", "kwart voor {n} {part}"]
    past: ["{m} over {h} {part}", "{mw} over {hw}"]
    to: ["{r} voor {n} {part}", "{rw} voor {nw}"]
    any: ["{HH}:{MM}", "{H}.{MM} uur"]
  midnight: [middernacht, "12 uur 's nachts"]
  at: ["om {t}"]
  joined: "{day} {dp} om {t}"
  between: ["van {a} tot {b}", "tussen {a} en {b}"]
  days: ["van {a} tot {b}", "van {a} t/m {b}"]
  same_month: ["van {d} tot {e} {M}"]
  lead: "^op "
  for: ["voor {x}", "gedurende {x}"]
  correction: ["{a}, nee, {b}"]
  fixes: {"vandaag ~": van, "gisteren ~": gister, " ~": ""}
it:
  numbers: zero una due tre quattro cinque sei sette otto nove dieci undici dodici tredici quattordici quindici sedici diciassette diciotto diciannove venti
  tens: {24: ventiquattro, 25: venticinque, 30: trenta, 36: trentasei, 40: quaranta, 45: quarantacinque, 48: quarantotto, 50: cinquanta, 90: novanta}
  weekdays: lunedì martedì mercoledì giovedì venerdì sabato domenica
  months: gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
  near: {today: [oggi], tomorrow: [domani], day after tomorrow: [dopodomani], yesterday: [ieri], day before yesterday: ["l'altro ieri"]}
  weekday: ["{w}"]
  this: ["questo {w}"]
  next: ["{w} prossimo", "il prossimo {w}"]
  last: ["{w} scorso", "lo scorso {w}"]
  next_week: ["{w} della prossima settimana"]
  date: ["il {d} {M}", "{w} {d} {M}", "il {dw} {M}", "il {d} {M3}"]
  year: ["il {d} {M} {y}", "il {dd}/{mm}/{y}", "il {dw} {M} del {y}", "il {d} {M3} {y}"]
  nth: ["il {d}", "il giorno {d}"]
  ordinals: primo due tre quattro cinque sei sette otto nove dieci undici dodici tredici quattordici quindici sedici diciassette diciotto diciannove venti ventuno ventidue ventitré ventiquattro venticinque ventisei ventisette ventotto ventinove trenta trentuno
  ahead: ["tra {x}", "fra {x}"]
  ago: ["{x} fa"]
  periods: {this week: questa settimana, last week: la settimana scorsa, next week: la prossima settimana, last month: il mese scorso, this month: questo mese}
  units: {second: [secondo, secondi], minute: [minuto, minuti], hour: [ora, ore], day: [giorno, giorni], week: [settimana, settimane], month: [mese, mesi]}
  one: {minute: un minuto, hour: "un'ora", day: un giorno, week: una settimana, month: un mese}
  lengths: {30 minutes: ["mezz'ora"], 15 minutes: ["un quarto d'ora"], 45 minutes: ["tre quarti d'ora"], 90 minutes: ["un'ora e mezza"], 150 minutes: [due ore e mezza], 30 seconds: [mezzo minuto]}
  and: [" e "]
  parts: [di mattina, del pomeriggio, di sera, di sera]
  day_parts: [mattina, pomeriggio, sera, sera]
  clock:
    0: ["{H}", "{h} {part}", "{hw} {part}", "{HH}:00", "{hw}"]
    15: ["{hw} e un quarto {part}", "{h} e un quarto"]
    30: ["{hw} e mezza {part}", "{h} e mezza", "{hw} e trenta"]
    45: ["{nw} meno un quarto {part}", "{n} meno un quarto"]
    past: ["{h} e {m} {part}", "{hw} e {mw}", "{hw} e {mw} {part}"]
    to: ["{n} meno {r} {part}", "{nw} meno {rw}", "{n} meno {r}"]
    any: ["{HH}:{MM}", "{H}.{MM}", "{h}:{MM} {part}"]
  noon: [mezzogiorno]
  midnight: [mezzanotte]
  at: ["alle {t}"]
  joined: "{day} {dp} alle {t}"
  between: ["dalle {a} alle {b}", "tra le {a} e le {b}"]
  days: ["da {a} fino a {b}"]
  same_month: ["dal {d} al {e} {M}"]
  lead: "^il "
  for: ["per {x}"]
  correction: ["{a}, anzi {b}"]
  fixes: {alle mezz: a mezz, alle una: "all'una", oggi sera: stasera, oggi mattina: stamattina, questo dom: questa dom, domenica prossimo: domenica prossima, domenica scorso: domenica scorsa, il prossimo dom: la prossima dom, lo scorso dom: la scorsa dom}
fr:
  numbers: zéro une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize dix-sept dix-huit dix-neuf vingt
  weekdays: lundi mardi mercredi jeudi vendredi samedi dimanche
  months: janvier février mars avril mai juin juillet août septembre octobre novembre décembre
  near: {today: ["aujourd'hui"], tomorrow: [demain], day after tomorrow: [après-demain], yesterday: [hier], day before yesterday: [avant-hier]}
  weekday: ["{w}"]
  this: ["ce {w}"]
  next: ["{w} prochain"]
  last: ["{w} dernier"]
  next_week: ["{w} de la semaine prochaine"]
  date: ["le {d} {M}", "le {w} {d} {M}"]
  year: ["le {d} {M} {y}", "le {dd}/{mm}/{y}"]
  nth: ["le {d}"]
  ahead: ["dans {x}"]
  ago: ["il y a {x}"]
  periods: {this week: cette semaine, last week: la semaine dernière, next week: la semaine prochaine, last month: le mois dernier, this month: ce mois-ci}
  units: {second: [seconde, secondes], minute: [minute, minutes], hour: [heure, heures], day: [jour, jours], week: [semaine, semaines], month: [mois, mois]}
  one: {hour: une heure, week: une semaine, month: un mois}
  lengths: {30 minutes: [une demi-heure], 15 minutes: ["un quart d'heure"], 90 minutes: [une heure et demie], 2 weeks: [deux semaines]}
  and: [" et "]
  parts: [du matin, "de l'après-midi", du soir, du soir]
  day_parts: [matin, après-midi, soir, soir]
  clock:
    0: ["{H}h", "{H}h", "{H} heures", "{hw} heures {part}"]
    15: ["{hw} heures et quart {part}"]
    30: ["{hw} heures et demie {part}"]
    45: ["{nw} heures moins le quart {part}"]
    any: ["{H}h{MM}", "{H}h{MM}", "{HH}:{MM}", "{H} h {MM}"]
  noon: [midi]
  midnight: [minuit]
  at: ["à {t}"]
  joined: "{day} {dp} à {t}"
  between: ["de {a} à {b}", "entre {a} et {b}"]
  days: ["entre {a} et {b}"]
  same_month: ["du {d} au {e} {M}"]
  for: ["pendant {x}", "pour {x}"]
  correction: ["{a}, non, plutôt {b}"]
  fixes: {une heures: une heure, "aujourd'hui soir": ce soir, "aujourd'hui matin": ce matin, "aujourd'hui après-midi": cet après-midi}
pt:
  numbers: zero uma duas três quatro cinco seis sete oito nove dez onze doze treze catorze quinze dezesseis dezessete dezoito dezenove vinte
  weekdays: segunda-feira terça-feira quarta-feira quinta-feira sexta-feira sábado domingo
  months: janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
  near: {today: [hoje], tomorrow: [amanhã], day after tomorrow: [depois de amanhã], yesterday: [ontem], day before yesterday: [anteontem]}
  weekday: ["na {w}"]
  this: ["nesta {w}"]
  next: ["na próxima {w}"]
  last: ["na última {w}"]
  next_week: ["na {w} da semana que vem"]
  date: ["no dia {d} de {M}", "em {d} de {M}"]
  year: ["em {d} de {M} de {y}", "no dia {dd}/{mm}/{y}"]
  nth: ["no dia {d}"]
  ahead: ["daqui a {x}", "em {x}"]
  ago: ["há {x}", "{x} atrás"]
  periods: {this week: esta semana, last week: na semana passada, next week: na próxima semana, last month: no mês passado, this month: este mês}
  units: {second: [segundo, segundos], minute: [minuto, minutos], hour: [hora, horas], day: [dia, dias], week: [semana, semanas], month: [mês, meses]}
  one: {hour: uma hora, week: uma semana, month: um mês}
  lengths: {30 minutes: [meia hora], 90 minutes: [uma hora e meia]}
  and: [" e "]
  parts: [da manhã, da tarde, da noite, da noite]
  clock:
    0: ["{H}h", "{H} horas", "{h} {part}", "{hw} {part}"]
    30: ["{hw} e meia {part}", "{h} e meia"]
    any: ["{H}h{MM}", "{HH}:{MM}", "{h}:{MM} {part}"]
  at: ["às {t}"]
  between: ["das {a} às {b}"]
  days: ["de {a} até {b}"]
  same_month: ["de {d} a {e} de {M}"]
  lead: "^(no|na|em) "
  for: ["por {x}", "durante {x}"]
  correction: ["{a}, não, {b}"]
  fixes: {às uma: à uma, na sáb: no sáb, na dom: no dom, nesta sáb: neste sáb, nesta dom: neste dom, na próxima sáb: no próximo sáb, na próxima dom: no próximo dom, na última sáb: no último sáb, na última dom: no último dom, duas dias: dois dias, duas meses: dois meses, duas minutos: dois minutos}
zh:
  numbers: 零 一 两 三 四 五 六 七 八 九 十 十一 十二 十三 十四 十五 十六 十七 十八 十九 二十
  tens: {24: 二十四, 25: 二十五, 30: 三十, 36: 三十六, 40: 四十, 45: 四十五, 48: 四十八, 50: 五十, 90: 九十}
  weekdays: 一 二 三 四 五 六 日
  months: 一月 二月 三月 四月 五月 六月 七月 八月 九月 十月 十一月 十二月
  near: {today: [今天], tomorrow: [明天], day after tomorrow: [后天], yesterday: [昨天], day before yesterday: [前天]}
  weekday: ["周{w}", "星期{w}"]
  this: ["这周{w}", "本周{w}"]
  next_week: ["下周{w}", "下个星期{w}"]
  last_week: ["上周{w}", "上个星期{w}"]
  date: ["{m}月{d}日", "{m}月{d}号", "{M}{d}号"]
  year: ["{y}年{m}月{d}日", "{y}.{mm}.{dd}", "{y}/{m}/{d}"]
  nth: ["{d}号", "{d}日"]
  ahead: ["{x}后", "{x}以后"]
  ago: ["{x}前"]
  periods: {this week: 这周, last week: 上周, next week: 下周, last month: 上个月, this month: 这个月}
  units: {second: [秒, 秒], minute: [分钟, 分钟], hour: [小时, 个小时], day: [天, 天], week: [周, 周], month: [个月, 个月]}
  short: {hour: [小时, 个钟头], week: [个星期, 个礼拜, 星期]}
  one: {hour: 一个小时, week: 一周, month: 一个月}
  lengths: {30 minutes: [半小时, 半个小时], 90 minutes: [一个半小时], 15 minutes: [一刻钟], 150 minutes: [两个半小时], 30 seconds: [半分钟], 2 weeks: [两个星期]}
  and: [""]
  parts: [上午, 下午, 晚上, 晚上]
  clock:
    0: ["{part}{h}点", "{part}{hw}点", "{H}点"]
    15: ["{part}{hw}点一刻"]
    30: ["{part}{hw}点半", "{part}{h}点半"]
    any: ["{part}{h}点{m}分", "{HH}:{MM}", "{part}{h}:{MM}"]
  at: ["{t}"]
  moment: ["{day}{at}"]
  between: ["{a}到{b}", "从{a}到{b}"]
  days: ["从{a}到{b}", "{a}至{b}"]
  same_month: ["{m}月{d}日到{e}日"]
  for: ["{x}"]
  correction: ["{a}，不对，{b}"]
  fixes: {今天晚上: 今晚, " ": ""}
