-- The admins who may have seen the text of a token that is not their own. It works only while all of them are admins
-- and enabled. A row outlasts its user, so that deleting them does not set the token free.
CREATE TABLE token_makers (
    token_id TEXT NOT NULL REFERENCES tokens (id) ON DELETE CASCADE,
    user_id  TEXT NOT NULL,
    PRIMARY KEY (token_id, user_id)
);
CREATE INDEX token_makers_by_user ON token_makers (user_id);
INSERT INTO token_makers (token_id, user_id)
    SELECT t.id, u.id FROM tokens t JOIN users u ON u.id = t.created_by WHERE coalesce(t.user_id, '') <> u.id;
