-- What was emailed, and what is still owed. The latest moment used for mail is `mail_as_of` in ledger_info.

-- One row per email, committed before it is sent, so that a repeat after a crash has the same Message-ID.
create table outbox (
    message_id varchar not null,
    position integer not null,  -- The order of queueing, and so of sending.
    queued_at timestamptz not null,
    recipients varchar[] not null,
    delivered_to varchar[] not null,
    refused varchar[] not null,  -- Whom the server has turned down, at any attempt.
    last_error varchar,
    finished_at timestamptz  -- Null while any recipient is still owed the email.
);

-- What each email says. A digest has several notices.
create table notices (
    message_id varchar not null,
    place integer not null,
    topic varchar not null,  -- An alert_id, or review-YYYY-MM. The notices of a topic make one thread.
    event varchar not null,  -- opened, resolved, withdrawn or review.
    details json not null  -- Dates and decimals are {"$date": text} and {"$decimal": text}.
);

create table silenced_incidents (
    alert_id varchar not null,
    last_day date not null
);
