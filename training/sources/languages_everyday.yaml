# Model-labelled requests by action, one a line. [slot:text] marks a value; a line with no mark is name-only.
reminder.add: |
  Erinnere mich [when:morgen früh] an [what:Omas Tabletten]
  erinner mich nachher dran, den Müll rauszubringen
  Herinner me er om vijf uur aan dat ik de was moet ophangen
  laat me morgen niet vergeten de huur te betalen
  提醒我[when:明天下午][what:交水费]
  别忘了晚上八点叫我吃药
  Rappelle-moi d'[what:arroser les tomates] [when:ce soir]
  Recuérdame [what:sacar al perro] [when:esta noche]
  me lembra de [what:pagar o condomínio] [when:amanhã]
  3時に薬を飲むようにリマインドして
  Mind mig om at [what:hente pakken] [when:i morgen]
  Yarın faturayı ödememi hatırlat
  ingatkan saya [what:jemput adik] [when:nanti sore]
reminder.show: |
  Welche Erinnerungen habe ich noch?
  woran wolltest du mich heute erinnern
  Welke herinneringen staan er nog open?
  laat mijn herinneringen zien
  我设了哪些提醒？
  看看今天有什么提醒
  Quels sont mes rappels ?
  ¿qué recordatorios tengo pendientes?
  mostra os meus lembretes
  リマインダーの一覧を見せて
  Hvilke påmindelser har jeg?
  اعرض تذكيراتي
reminder.cancel: |
  Lösch die Erinnerung an den [what:Reifenwechsel]
  du musst mich nicht mehr an die Steuer erinnern, nimm das raus
  Verwijder de herinnering over de [what:vuilnis]
  die herinnering van vanavond mag weg
  取消[what:取快递]的提醒
  把明早那个提醒删了
  Supprime le rappel pour le [what:pressing]
  quita el recordatorio de las [what:vitaminas]
  Apaga o lembrete do [what:veterinário]
  [what:ゴミ出し]のリマインダーを消して
  Slet påmindelsen om [what:vasketøj]
  hapus pengingat besok pagi
message.send: |
  Schreib [who:Jonas] per SMS: [what:bin in zehn Minuten da]
  sag Mama per Nachricht, dass es später wird
  Stuur [who:Femke] een berichtje: [what:ik sta voor de deur]
  app Daan even dat ik de sleutel heb
  给[who:小李]发短信说[what:我到楼下了]
  发条消息告诉妈妈今晚不回家吃饭
  Envoie un texto à [who:Camille] : [what:appelle-moi quand tu peux]
  mándale un mensaje a [who:Lucía] que diga [what:ya salgo]
  Manda uma mensagem pro [who:Tiago] dizendo [what:cheguei bem]
  [who:田中さん]に「[what:少し遅れます]」とメッセージを送って
  Send en sms til [who:Freja]: [what:maden er klar]
  أرسل رسالة نصية إلى أحمد أنني في الطريق
message.show: |
  Lies mir die letzte SMS von [who:Katrin] vor
  hab ich neue Nachrichten im Chat?
  Heeft [who:Sanne] nog geappt?
  lees mijn nieuwe sms'jes voor
  读一下[who:老王]发来的短信
  有没有未读短信
  Lis-moi les textos de [who:Hugo]
  ¿me ha llegado algún SMS?
  lê as mensagens da [who:Inês] no chat
  未読のショートメッセージを読んで
  Er der nye sms'er fra [who:Mads]?
  Gelen kısa mesajları oku
email.send: |
  Schreib eine E-Mail an [who:Frau Berger]
  mail dem Vermieter, dass die Heizung kaputt ist
  Stuur een e-mail naar [who:Pieter]
  mail de school dat Noor ziek is
  给[who:张经理]写封邮件
  Écris un mail à [who:Monsieur Roux]
  envía un correo a recursos humanos pidiendo el viernes libre
  Escreve um e-mail para a [who:Beatriz]
  部長にEメールで欠席の連絡をして
  Skriv en mail til [who:Søren]
  kirim email ke [who:Pak Budi]
email.show: |
  Sind neue Mails gekommen?
  hat [who:Herr Yilmaz] schon gemailt
  Heb ik mail van [who:Marloes]?
  查一下邮箱有没有新邮件
  [who:陈老师]给我回邮件了吗
  J'ai reçu des mails ce matin ?
  revisa mi correo electrónico
  chegou algum e-mail do [who:Rui]?
  受信トレイに新しいメールある？
  Tjek min indbakke for nye mails
call.start: |
  Ruf [who:Papa] an
  ich will mit [who:Annika] telefonieren
  Bel [who:oma]
  kun je [who:Thijs] even bellen
  给[who:爸爸]打个电话
  拨打[who:刘医生]的电话
  Appelle [who:Mathilde]
  llama a [who:Javier], por favor
  Liga para a [who:Mariana]
  [who:お母さん]に電話して
  Ring til [who:Lærke]
  اتصل بأخي
  Ayşe'yi ara
call.end: |
  Leg auf
  Anruf beenden
  hang maar op
  Beëindig het gesprek
  挂断电话
  挂了吧
  Raccroche
  cuelga ya
  encerra a chamada
  電話を切って
  Læg på
  tutup teleponnya
call.show: |
  Wer hat angerufen?
  zeig mir die verpassten Anrufe
  Heeft er iemand gebeld?
  gemiste oproepen
  刚才谁给我打电话了
  查看未接来电
  Qui m'a appelé ce matin ?
  ¿tengo llamadas perdidas?
  Quem me ligou hoje?
  着信履歴を見せて
  Hvem har ringet?
  Cevapsız aramaları göster
event.add: |
  Trag für Dienstag um zehn Zahnarzt in den Kalender ein
  neuer Termin: Elternabend am Donnerstag
  Zet vrijdag om twee uur een overleg met Bram in mijn agenda
  plan maandagochtend een afspraak met de boekhouder
  在日历里加一个周三上午的面试
  帮我安排明天三点和客户开会
  Ajoute un rendez-vous chez le coiffeur samedi à 11h
  agenda una reunión con Marta el lunes a las nueve
  Marca uma reunião de equipe para quinta às 15h
  金曜の10時に打ち合わせの予定を入れて
  Sæt et møde i kalenderen onsdag klokken 13
  أضف موعدا مع الطبيب يوم الخميس إلى التقويم
event.show: |
  Was steht [when:morgen] im Kalender?
  hab ich am Freitag Termine
  Wat staat er [when:volgende week] in mijn agenda?
  hoe laat is mijn eerste afspraak
  我[when:明天]有什么日程
  [when:周五]有会吗？
  Qu'est-ce que j'ai dans mon agenda [when:jeudi] ?
  ¿qué citas tengo [when:hoy]?
  Quais são os meus compromissos [when:amanhã]?
  [when:来週]の予定を教えて
  Hvad har jeg i kalenderen [when:i dag]?
  apa jadwal saya [when:besok]?
event.cancel: |
  Sag den Termin mit Herrn Vogt ab
  streich das Meeting am Montag aus dem Kalender
  Haal de afspraak met de kapper uit mijn agenda
  de vergadering van morgen gaat niet door, verwijder die
  取消下午的会议
  把周六的日程删掉
  Annule la réunion de mardi
  borra la cita con el fisio
  Desmarca a consulta de sexta
  明日の会議をキャンセルして
  Aflys mødet med Henrik
  Yarınki toplantıyı iptal et
event.move: |
  Verschieb den Zahnarzttermin auf Mittwoch
  das Teammeeting bitte eine Stunde später
  Verzet mijn afspraak van drie uur naar half vijf
  verplaats het overleg naar donderdag
  把明天的会改到后天
  面试推迟半小时
  Décale le rendez-vous avec Paul à 16h
  pasa la reunión del lunes al martes
  Adia a reunião para a semana que vem
  打ち合わせを4時に変更して
  Flyt mødet til fredag
note.add: |
  Notiz: [what:Zählerstand 48213]
  notier dir mal, dass das Auto auf Ebene drei steht
  Maak een notitie: [what:fietsslot zit in de la]
  noteer dat de verf kleur zandgrijs is
  记个笔记：[what:会议室在五楼]
  Prends une note : [what:idée de cadeau, une écharpe]
  apunta en una nota: [what:la talla de Leo es la 32]
  Cria uma nota: [what:chave extra com a vizinha]
  「[what:ロッカーは12番]」とメモして
  Skriv en note: [what:cyklen står ved stationen]
  اكتب ملاحظة: [what:المفتاح عند الجار]
note.show: |
  Such meine Notiz zum [what:Umzug]
  was hatte ich mir über die Versicherung notiert?
  Zoek mijn notities over de [what:verbouwing]
  找一下关于[what:装修]的笔记
  我之前记的笔记在哪
  Retrouve ma note sur le [what:budget]
  enséñame la nota sobre la [what:mudanza]
  Abre a nota sobre o [what:orçamento]
  [what:引っ越し]についてのメモを探して
  Find min note om [what:haven]
note.cancel: |
  Lösche die Notiz [what:Geschenkideen]
  die alte Notiz kann weg
  Gooi de notitie [what:Paklijst] weg
  删除[what:读书计划]那条笔记
  Efface la note [what:Travaux]
  elimina la última nota
  Exclui a nota [what:Rascunho]
  さっきのメモを削除して
  Slet noten [what:Ferieplaner]
  Son notu sil
groceries.add: |
  Setz [what:Haferflocken] auf die Einkaufsliste
  wir haben keine [what:Butter] mehr, ab auf den Einkaufszettel damit
  Zet [what:hagelslag] op het boodschappenlijstje
  购物清单里加上[what:酱油]
  把[what:鸡蛋]加到购物清单
  Ajoute du [what:beurre] à la liste de courses
  pon [what:garbanzos] en la lista de la compra
  Coloca [what:feijão] na lista de compras
  買い物リストに[what:豆腐]を追加して
  Skriv [what:rugbrød] på indkøbslisten
  tambahkan [what:gula] ke daftar belanja
groceries.show: |
  Was steht auf der Einkaufsliste?
  lies den Einkaufszettel vor
  Wat staat er op mijn boodschappenlijst?
  welke boodschappen moet ik nog halen
  购物清单上还有什么
  Qu'y a-t-il sur la liste de courses ?
  léeme la lista de la compra
  O que tem na lista de compras?
  買い物リストには何がある？
  Hvad står der på indkøbslisten?
  ماذا يوجد في قائمة التسوق؟
groceries.cancel: |
  Nimm [what:Milch] von der Einkaufsliste
  [what:Zwiebeln] hab ich schon, streich sie vom Einkaufszettel
  Haal [what:kaas] van de boodschappenlijst
  把[what:牛奶]从购物清单里去掉
  Enlève le [what:riz] de la liste de courses
  tacha el [what:aceite] de la lista de la compra
  Tira o [what:café] da lista de compras
  買い物リストから[what:卵]を消して
  Fjern [what:smør] fra indkøbslisten
  Alışveriş listesinden ekmeği çıkar
order.add: |
  Bestell [count:3] [what:Druckerpatronen]
  kauf mir online ein neues Ladekabel
  Bestel [count:2] [what:fietslampjes]
  帮我网购一个[what:保温杯]
  下单[count:4]个[what:灯泡]
  Commande [count:6] [what:verres à eau]
  pide unas [what:pilas recargables] por internet
  Encomenda [count:2] [what:toalhas de banho]
  [what:乾電池]を[count:8]個注文して
  Bestil en [what:paraply] på nettet
order.show: |
  Wo bleibt mein Paket?
  wann kommt Bestellung [id:K-2291]
  Waar is mijn pakketje?
  is bestelling [id:NL5530] al verzonden
  我的快递到哪了
  订单[id:A7731]发货了吗
  Où en est ma commande [id:FR-804] ?
  ¿cuándo llega mi pedido?
  Cadê a minha encomenda?
  注文した荷物はいつ届く？
  Hvor er min pakke?
  أين طلبي؟
order.cancel: |
  Storniere Bestellung [id:B-1187]
  ich will die bestellten Schuhe doch nicht, bitte stornieren
  Annuleer bestelling [id:X9042]
  取消订单[id:C3306]
  刚才下的单不要了，帮我取消
  Annule ma dernière commande
  cancela el pedido [id:ES-415]
  Quero cancelar a encomenda [id:P6620]
  さっきの注文を取り消して
  Annullér min ordre
  batalkan pesanan [id:JK882]
booking.table: |
  Reservier einen Tisch für [count:4] Personen
  wir wollen Samstag zu zweit beim Griechen essen, buch uns was
  Reserveer [when:vanavond] een tafel voor [count:6]
  订一个[when:今晚][count:5]个人的餐位
  Réserve une table pour [count:3] [when:demain midi]
  quiero reservar mesa para dos en La Parra
  Reserva uma mesa para [count:8] pessoas
  [when:今夜][count:2]名でレストランを予約して
  Bestil bord til [count:4] [when:i aften]
  Bu akşam iki kişilik masa ayırt
booking.hotel: |
  Buch mir ein Hotel in [where:Leipzig] für [count:2] Nächte
  ich brauche ein Hotelzimmer in [where:Graz]
  Boek een hotel in [where:Gent] voor [count:3] nachten
  在[where:成都]订个酒店，住[count:4]晚
  Réserve une chambre d'hôtel à [where:Nantes]
  resérvame un hotel en [where:Bilbao] para [count:5] noches
  Preciso de um quarto de hotel em [where:Recife]
  [where:金沢]のホテルを[count:2]泊予約して
  Book et hotelværelse i [where:Aarhus]
  احجز لي فندقا في [where:عمان]
booking.show: |
  Welche Reservierungen habe ich?
  für wann hatte ich den Tisch reserviert
  Laat mijn reserveringen zien
  我订的是哪家酒店来着
  查看我的预订
  Montre-moi mes réservations
  ¿a qué hora era mi reserva en el restaurante?
  Que reservas eu tenho?
  ホテルの予約内容を確認したい
  Vis mine reservationer
booking.cancel: |
  Storniere das Hotel in Bremen
  sag die Tischreservierung für heute ab
  Annuleer de reservering bij het restaurant
  把酒店退了
  取消今晚订的餐位
  Annule ma réservation d'hôtel
  anula la reserva de la mesa
  Cancela a reserva do hotel no Porto
  レストランの予約を取り消して
  Afbestil hotellet
search.web: |
  Such im Internet nach [what:Fahrradanhänger Test]
  google mal [what:Rotweinflecken entfernen]
  Zoek online naar [what:zonnepanelen subsidie]
  上网搜一下[what:人体工学椅推荐]
  Cherche [what:isolation des combles] sur internet
  busca en la web [what:cursos de cerámica]
  Pesquisa na internet [what:como podar roseiras]
  [what:確定申告のやり方]をネットで検索して
  Søg på nettet efter [what:brugte kajakker]
  cari di internet [what:cara merawat anggrek]
search.near: |
  Wo ist die nächste [what:Apotheke]?
  gibt's hier in der Nähe einen [what:Geldautomaten]
  Is er een [what:bakker] in de buurt?
  附近有[what:药店]吗
  最近的[what:超市]在哪儿
  Trouve une [what:boulangerie] près d'ici
  ¿hay alguna [what:ferretería] cerca?
  Onde fica a [what:farmácia] mais próxima?
  近くの[what:コンビニ]を探して
  Hvor er nærmeste [what:apotek]?
  En yakın [what:eczane] nerede?
photo.add: |
  Mach ein Foto
  knips mal ein Selfie von uns
  Maak een foto
  拍张照片
  帮我自拍一张
  Prends-nous en photo
  saca una foto
  Tira uma selfie
  写真を撮って
  Tag et billede
  التقط صورة
photo.show: |
  Zeig mir meine Fotos aus [what:Norwegen]
  wo sind die Bilder von der Hochzeit
  Laat mijn foto's van [what:Texel] zien
  找找相册里[what:猫]的照片
  Montre mes photos de [what:Noël]
  enséñame mis fotos de la [what:playa]
  Mostra as minhas fotos do [what:carnaval]
  アルバムから[what:運動会]の写真を見せて
  Vis mine billeder fra [what:Bornholm]
  lihat foto liburan saya
photo.cancel: |
  Lösch das letzte Foto
  die verwackelten Bilder können weg
  Verwijder deze foto
  把刚拍的照片删掉
  Supprime les photos floues
  borra esa foto
  Apaga as fotos de ontem
  この写真を削除して
  Slet det sidste billede
  Bu fotoğrafı sil
bank.balance: |
  Wie viel Geld habe ich auf dem Konto?
  Kontostand bitte
  Wat is mijn saldo?
  hoeveel staat er nog op mijn rekening
  我卡里还有多少钱
  查余额
  Il me reste combien sur mon compte ?
  ¿cuánto dinero tengo en la cuenta?
  Qual é o meu saldo?
  口座の残高を教えて
  Hvor meget står der på min konto?
  كم رصيدي؟
bank.send: |
  Überweise [count:45] Euro an [who:Lena]
  schick [who:Moritz] [count:12] Euro
  Maak [count:30] euro over naar [who:Joris]
  给[who:王芳]转[count:200]块钱
  Fais un virement de [count:80] euros à [who:Élodie]
  transfiere [count:60] euros a [who:Andrés]
  Manda [count:150] reais para o [who:Caio]
  [who:佐藤さん]に[count:5000]円振り込んで
  Overfør [count:250] kroner til [who:Emil]
  Mehmet'e yüz lira gönder
bank.show: |
  Zeig meine letzten Umsätze
  was wurde diese Woche abgebucht?
  Wat is er gisteren afgeschreven?
  看看这个月的交易记录
  Affiche mes dernières opérations bancaires
  quiero ver los últimos movimientos de mi cuenta
  Mostra o meu extrato
  最近の入出金明細を見せて
  Vis mine seneste posteringer
  tampilkan riwayat transaksi
bank.block: |
  Sperr meine Karte
  meine EC-Karte wurde geklaut, sofort sperren!
  Blokkeer mijn pinpas
  我的银行卡丢了，帮我冻结
  Fais opposition sur ma carte
  bloquea mi tarjeta
  Perdi o cartão, bloqueia ele
  カードを止めて
  Spær mit kort
  أوقف بطاقتي
bank.unblock: |
  Entsperr meine Karte wieder
  hab die Karte gefunden, gib sie wieder frei
  Deblokkeer mijn pinpas
  卡找到了，解冻吧
  Débloque ma carte
  desbloquea mi tarjeta
  Pode desbloquear o meu cartão
  カードの利用停止を解除して
  Ophæv spærringen af mit kort
  Kartımın blokesini kaldır
chat.chat: |
  Puh, was für ein langer Tag
  meine Schwester fotografiert richtig gern
  gestern habe ich ewig mit Opa telefoniert
  Goedemorgen!
  dat hotel was vorig jaar echt prachtig
  今天好累啊
  我同事特别爱网购
  Bonne nuit, à demain
  je déteste les réunions
  qué cara está la vida
  Nossa, que preguiça
  おはよう
  昨日のレストラン、おいしかったな
  Sikke en dag
  Günaydın
