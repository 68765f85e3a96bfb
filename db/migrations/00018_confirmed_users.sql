-- When the provider or the directory last vouched for the user. It is NULL for a local user, and for one whom the
-- directory has dropped.
ALTER TABLE users ADD COLUMN confirmed_at TIMESTAMP;
-- The name by which the directory found the user at their last sign-in.
ALTER TABLE users ADD COLUMN login TEXT NOT NULL DEFAULT '';
UPDATE users SET confirmed_at = updated_at, login = name WHERE source <> 'local';
