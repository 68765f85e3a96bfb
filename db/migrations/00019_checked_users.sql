-- When the user's groups were last read. Between sign-ins only this moves on, and confirmed_at does not.
ALTER TABLE users ADD COLUMN checked_at TIMESTAMP;
