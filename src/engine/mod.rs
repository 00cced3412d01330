//! Moves functions between tiers.
