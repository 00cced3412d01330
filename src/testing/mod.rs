//! Program generators, the differential oracle, the reducer and campaigns.
