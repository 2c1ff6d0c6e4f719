//! `report`: the views of one journal or of several.

mod bundle;
mod contents;
mod merging;
