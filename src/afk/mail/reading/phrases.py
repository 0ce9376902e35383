"""What mail apps write around a quote, in the languages that they write it in."""


def _listed(phrases: str) -> frozenset[str]:
    return frozenset(phrase.strip() for phrase in phrases.split(","))


# "On <date>, <name> wrote:"
WROTE = _listed(
    """wrote, writes, sent:, a écrit, schrieb, escribió, escreveu, ha scritto, schreef, geschreven,
    skrev, kirjoitti, napisał, pisze, napsal, napísal, írta, a scris, yazdı, έγραψε, написал,
    написав, пишет, пише, đã viết, menulis, ha escrit, 写道, 寫道, 来信, 撰写, 書きました,
    のメール, のメッセージ, 작성, เขียนว่า, כתב, كتب, ने लिखा, Quoting, Zitat von"""
)
ON_DATE = _listed("On, At, Le, Am, El, Il, Em, Op, Den, På, Dne, Dnia, W dniu, In data, Vào, Pada")

# The labels of a header block, in lower case and without spaces.
FROM_LABELS = _listed(
    """from, de, von, van, da, fra, från, od, lähettäjä, feladó, kimden, dela, dari, từ, από, от,
    откого, від, mittente, expéditeur, 发件人, 寄件者, 寄件人, 發件人, 差出人, 送信者, 보낸사람,
    จาก, מאת, من"""
)
DATE_LABELS = _listed(
    """sent, date, envoyé, envoyéle, messagedu, gesendet, datum, verzonden, inviato, data, enviado,
    enviadoel, enviada, enviadaem, enviadoem, fecha, sendt, dato, skickat, lähetetty, päivämäärä,
    wysłano, wysłane, odesláno, elküldve, dátum, gönderildi, tarih, trimis, dikirim, đãgửi, ngày,
    στάλθηκε, отправлено, дата, надіслано, 发送时间, 发件时间, 发送日期, 日期, 时间, 寄件日期,
    傳送時間, 發送時間, 已傳送, 送信日時, 日時, 日付, 보낸날짜, 날짜, ส่ง, נשלח, تمالإرسال"""
)
OTHER_LABELS = _listed(
    """to, cc, bcc, reply-to, subject, importance, attachments, à, a, pour, copieà, objet, sujet,
    répondreà, an, kopie, betreff, antwortan, aan, onderwerp, oggetto, para, asunto, assunto, til,
    till, kopi, kopia, emne, ämne, vastaanottaja, aihe, do, dw, temat, komu, předmět, címzett,
    tárgy, kime, konu, către, subiect, kepada, subjek, đến, tới, chủđề, προς, θέμα, кому, копия,
    тема, 收件人, 抄送, 抄送至, 抄送人, 主题, 收件者, 副本, 主旨, 主題, 宛先, 件名, 받는사람, 참조,
    제목, ถึง, เรื่อง, אל, נושא, إلى, الموضوع"""
)

# "----- Original Message -----"
ORIGINAL_MESSAGE = _listed(
    """original message, original, original email, replied message, reply message,
    message d'origine, message original, mail original, ursprüngliche nachricht,
    original-nachricht, originalnachricht, oorspronkelijk bericht, origineel bericht,
    messaggio originale, mensaje original, mensagem original, oprindelig besked,
    oprindelig meddelelse, opprinnelig melding, ursprungligt meddelande, originalmeddelande,
    alkuperäinen viesti, oryginalna wiadomość, wiadomość oryginalna, původní zpráva, původní e-mail,
    исходное сообщение, 原始邮件, 原邮件, 回复的原邮件, 邮件原件, 原始郵件, 原始訊息,
    元のメッセージ, 원본 메시지, 원본 메일"""
)
FORWARDED_MESSAGE = _listed(
    """forwarded message, begin forwarded message, message transféré, début du message réexpédié,
    weitergeleitete nachricht, anfang der weitergeleiteten nachricht, mensaje reenviado,
    messaggio inoltrato, mensagem encaminhada, doorgestuurd bericht, пересылаемое сообщение,
    转发的邮件, 转发邮件, 转发邮件信息, 转发的原邮件, 下面是被转发的邮件, 轉寄的郵件,
    転送メッセージ"""
)

# Above the numbered link targets that end a text made from HTML.
LINK_HEADINGS = _listed(
    """links, references, visible links, verweise, références, liens, referencias, enlaces,
    riferimenti, referências, verwijzingen, ссылки, 链接, 参考, 引用, 連結, 參考, 参照, リンク"""
)
