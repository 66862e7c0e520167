# An entry is `name|note|loose wording...`. A slot with `field` takes its value from the listed entry.
# `like` names the tools that might stand in for an absent one.
surnames: [Okafor, Lindqvist, Marsh, Tanaka, Haddad, Novak, Pereira, Whitlock, Banerjee, Kowalski, Dunne, Abara, Voss, Nguyen, Castillo, Frey, Mbeki, Sandhu, Oakes, Petrov]
idle: ['=(morning|hello|hi there)[, how are things]', '=(that''s everything for today|never mind|hold on a second|I''ll think about it)', 'tell me (a joke|a riddle|something cheerful)', '?(any tips for|what''s the secret to) (staying focused|a tidy inbox|sleeping better)', '(water my plants|book me a haircut|dim the bedroom lamp|renew my passport)']
worlds:
  - title: contacts
    opening: '(You are a personal assistant on the user''s phone.|You help the user keep in touch with people.|Act as a hands-free helper.) [Keep answers brief.] (Take numbers and addresses from the address book, and never invent them.|Look people up below.|) (Contacts:|Address book:|People the user knows:)'
    entries: [Amara|sister, Ben|dentist, Chloe|manager|my boss, Dev|, Elif|landlord, Farid|brother, Greta|, Hugo|plumber, Ines|accountant, Jonas|, Keiko|neighbour|my neighbor, Liam|coach, Marta|mother|my mum|mom, Nico|, Olga|vet, Pavel|father|dad, Rosa|, Sam|babysitter, Tariq|, Wendy|cousin]
    said: ['{name}', '{name}', '{name} {surname}', 'my {note}']
    fields:
      name: ['{name} {surname}']
      relation: ['{note}']
      email: ['{slug}.{last}@example.com', '{last}{n}@example.org', '{slug}@{last}.example']
      phone: ['+1555010{digits}', '555-{digits}', '+44 7700 90{digits}']
    slots:
      phone: {names: [number, phone, to_number, phone_number], field: phone, about: '(Phone number|The number, as in the contacts)'}
      email: {names: [to, email, recipient, address], field: email, about: '(Email address|The person''s email address)'}
      who: {names: [contact, name, full_name], field: name, about: '(Full name as listed|The contact''s full name)'}
      body: {names: [body, message, text], values: ['I''ll be (ten|five|twenty) minutes late', 'the (keys|tickets|papers) are (on the table|with me|in the post)', '(Monday|Thursday|next week) works for me', 'we need to move (lunch|the visit|our chat)', 'I can''t make it (tonight|tomorrow)']}
      subject: {names: [subject, title], values: [Rent, Holiday plans, Quick question, Invoice 88, Saturday]}
      file: {names: [file, filename, document], values: ['(budget|lease|notes|menu|itinerary).(pdf|docx|xlsx)']}
    tools:
      - {names: [place_call, dial, call_number], about: '(Start a phone call|Ring a number.)', slots: [phone], say: ['(call|ring|phone|dial) {it}', 'get {it} on the phone', 'give {it} a (call|ring)']}
      - {names: [send_sms, send_text, text_number], about: 'Send (a text message|an SMS.)', slots: [phone, body], dictated: true, say: ['text {it} (that|saying) {body}', 'send {it} (a text|an SMS): {body}']}
      - {names: [send_email, compose_mail, mail_send], about: '(Send an email|Write to someone by email.)', slots: [email, 'subject?', body], dictated: true, say: ['email {it} (that|saying) {body}', 'send an email to {it} with the subject {subject} saying {body}']}
      - {names: [share_file, grant_access, share_document], about: '(Share a document with someone|Give a person access to a file.)', slots: [file, email], pairs: true, like: [send_email], say: ['share {file} with {it}', 'give {it} access to {file}']}
      - {names: [block_number, add_to_blocklist], about: '(Block a number|Stop calls and texts from a number.)', slots: [phone], pairs: true, say: ['block [calls from] {it}', '=I don''t want any more calls from {it}']}
      - {names: [star_contact, add_favorite, pin_contact], about: '(Make a contact a favourite|Add someone to the favorites.)', slots: [who], say: ['add {it} to [my] (favourites|favorites)', 'make {it} a favourite']}
  - title: projects
    opening: '(You are the assistant inside a task tracker.|You help a small team manage its work.|You file tasks and time for the user.) [Be concise.] (Tools take a project''s id, never its name.|Use the ids below.|) (Projects:|The workspace has these projects:|Active projects:)'
    entries: [Website Redesign|Design|the redesign, Mobile App|Engineering, Q3 Budget|Finance|the budget project, Hiring|People, Office Move|Operations|the move, Data Warehouse|Engineering|the warehouse project, Spring Campaign|Marketing|the campaign, Customer Portal|Engineering|the portal, Security Audit|IT|the audit, Onboarding|People, Newsletter|Marketing, Brand Refresh|Design, Vendor Review|Finance, Apollo|Research, Help Centre|Support|the help center, Trade Fair|Sales, Billing Migration|Engineering|the migration]
    said: ['{name}', 'the {name} project']
    fields:
      name: ['{name}']
      id: ['prj_{hex}', '{n}', 'P-{n}', '{digits}{n}']
      team: ['{note}']
    slots:
      id: {names: [project_id, projectId, project], field: id, about: '(Id of the project|Project ID, from the list)'}
      task: {names: [title, content, summary], values: ['(review|update|send|draft|check) (the contract|the slides|cost estimates|release notes|the timeline)']}
      priority: {names: [priority, urgency], enum: [low, normal, high]}
      state: {names: [status, state], enum: [open, done, blocked]}
      title: {names: [new_name, name], values: [Phoenix, Phase Two, Backlog 2027, Orchard, North Star]}
    tools:
      - {names: [create_task, add_task, new_issue], about: '(Create a task in a project|File a new task.)', slots: [id, task, 'priority?'], say: ['add (a task|a to-do) to {it}: {task}', 'add "{task}" to {it}', 'create a {priority} priority task in {it} called {task}']}
      - {names: [list_tasks, get_tasks, project_issues], about: '(List a project''s tasks|Show the tasks in one project.)', slots: [id, 'state?'], pairs: true, say: ['(show|list) [me] the tasks (in|for) {it}', '?which tasks are {state} in {it}', 'list {state} tasks for {it}']}
      - {names: [archive_project, close_project], about: '(Archive a project|Move a finished project to the archive.)', slots: [id], pairs: true, say: ['archive {it}', '=we''re finished with {it}, archive it']}
      - {names: [rename_project, set_project_name], about: '(Rename a project|Change what a project is called.)', slots: [id, title], say: ['rename {it} to {title}', 'change the name of {it} to {title}']}
      - {names: [list_members, get_project_people], about: '(List who works on a project|The members of a project.)', slots: [id], say: ['?who (is|works) on {it}', 'list the members of {it}']}
      - {names: [watch_project, subscribe_project], about: '(Get notified of changes to a project|Follow a project.)', slots: [id], pairs: true, say: ['(follow|subscribe me to) {it}', 'notify me about changes in {it}']}
  - title: page elements
    opening: '(You operate a web page for the user.|You are a browsing agent.|You fill in and click things on the open tab.) [Do one thing at a time.] (Point at elements by their ref.|Refs are only valid for this page.|) (Elements on the page:|Current snapshot:|Interactive elements:)'
    entries: [Sign in|button|the login button, Checkout|button, Apply coupon|button, Save draft|button, Add to basket|button|add to cart, Cancel|button, Pricing|link, Contact us|link|the contact link, Returns policy|link, My orders|link, Careers|link, Email|textbox|the email field, City|textbox|the city box, Postcode|textbox|the zip code field, Company|textbox|the company field, Remember me|checkbox, Gift wrap|checkbox, Accept terms|checkbox|the terms box, Country|dropdown|the country menu, Size|dropdown]
    said: ['{name}', 'the {name} {note}', 'the {name} {note}']
    fields:
      label: ['{name}']
      role: ['{note}']
      ref: ['e{n}', '{n}', 'node-{n}', '@{hex}']
    slots:
      ref: {names: [ref, element, target, element_ref], field: ref, about: '(The element''s ref|Ref from the page listing)'}
      text:
        names: [text, value, input]
        by_entry: {Email: ['(kim|ola|j.reed)@example.(com|org)'], City: [Leeds, Porto, San Diego, Osaka], Postcode: [LS1 4AP, '90210', 'K1A 0B1'], Company: [Brightwell Ltd, Oak & Ash, Norda]}
      option:
        names: [option, choice, label]
        by_entry: {Country: [Canada, Portugal, New Zealand, Kenya], Size: [Small, Medium, XL]}
    tools:
      - {names: [click, click_element, page_click], about: '(Click an element|Press a button or follow a link.)', slots: [ref], sorts: [button, link], pairs: true, say: ['(click|click on|press|hit|tap) {it}']}
      - {names: [type_text, fill, page_type], about: '(Type into a field|Put text in an input.)', slots: [ref, text], sorts: [textbox], say: ['(type|enter|put) {text} (in|into) {it}', 'fill [in] {it} with {text}']}
      - {names: [hover, mouse_over], about: '(Hover over an element|Move the pointer onto an element without clicking.)', slots: [ref], say: ['(hover over|mouse over|rest the pointer on) {it}']}
      - {names: [select_option, pick_option], about: '(Choose an option of a dropdown|Pick a value in a menu.)', slots: [ref, option], sorts: [dropdown], like: [click, type_text], say: ['(choose|select|pick) {option} (in|from|for) {it}', 'set {it} to {option}']}
      - {names: [check_box, tick], about: '(Tick a checkbox|Check a box.)', slots: [ref], sorts: [checkbox], like: [click], pairs: true, say: ['tick {it}', 'put a check in {it}']}
      - {names: [scroll_to, reveal_element], about: '(Scroll an element into view|Bring an element on screen.)', slots: [ref], say: ['scroll [down|up] to {it}', 'bring {it} into view']}
  - title: chat channels
    opening: '(You are a bot in a company''s chat.|You help the user with their team chat.) [Keep it short.] (Channels are addressed by id.|) (Channels:|The user can see these channels:)'
    entries: [general|company news, random|off topic, design|mockups, incidents|outages|the outages channel, sales|deals, support|tickets, releases|ship notes, lunch|food plans, hiring|candidates, legal|contracts, backend|servers, book-club|reading|the book club, data|dashboards, travel|trips]
    said: ['#{name}', 'the {name} channel']
    fields:
      name: ['{name}', '#{name}']
      id: ['C{digits}{n}', 'ch_{hex}']
      topic: ['{note}']
    slots:
      id: {names: [channel_id, channel, conversation], field: id, about: '(Channel id|Id of the channel, not its name)'}
      body: {names: [text, message, content], values: ['(standup|the demo|the review) (is cancelled|starts in five|moved to Friday)', 'the (build|report|draft) is (ready|broken|late)', 'I''m out (today|until Monday)']}
      topic: {names: [topic, purpose], values: ['(Launch|Audit|Hack|Demo) week', '(Questions|Ideas|Photos) welcome', 'Read the (pins|wiki|guide) first', 'Planning for (March|June|the offsite)']}
    tools:
      - {names: [post_message, send_to_channel], about: '(Post in a channel|Send a chat message.)', slots: [id, body], dictated: true, say: ['(post|say|write) in {it} that {body}', 'tell {it} {body}', 'message {it}: {body}']}
      - {names: [read_channel, get_history], about: '(Fetch a channel''s latest messages|Read a channel.)', slots: [id], pairs: true, say: ['?what''s new in {it}', 'catch me up on {it}', 'show the latest from {it}']}
      - {names: [mute_channel, silence_channel], about: '(Mute a channel|Stop notifications from a channel.)', slots: [id], pairs: true, like: [leave_channel], say: ['(mute|stop notifications from) {it}']}
      - {names: [leave_channel, exit_channel], about: '(Leave a channel|Remove the user from a channel.)', slots: [id], pairs: true, say: ['(leave|take me out of) {it}']}
      - {names: [set_topic, change_topic], about: '(Set a channel''s topic|Change the topic line.)', slots: [id, topic], say: ['(set|change) the topic (of|in) {it} to {topic}']}
