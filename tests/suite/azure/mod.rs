//! Azure Fleet.
