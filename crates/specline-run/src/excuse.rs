//! Turns a failure into a skip where the element need not have what the line needs, and does not claim to have it.

use specline_asn1::{Oid, ber};
use specline_element::CmipError;
use specline_gdmo::{Id, Package, x721};
use specline_procedure::{Excuse, OptionalFeature};

use crate::conversation::{Attempt, Conversation, Setback};
use crate::read_back::lack;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Object, Reason, Symptom, Verdict};

impl Conversation<'_> {
    /// The `failure`, or a skip if there is an excuse and it holds for the line's object.
    pub(crate) fn unless_excused(
        &mut self,
        failure: Setback,
        excuse: Option<Excuse>,
        line: &RunningLine<'_>,
    ) -> Setback {
        let (Setback::Judged(verdict, reason), Some(excuse)) = (&failure, excuse) else { return failure };
        let model = self.model;
        let claims = match &line.object {
            Some(object) => self.claims(object, &excuse.packages),
            None => Ok(Claims::Silent),
        };
        let remark = match claims {
            Err(setback) => return setback,
            Ok(Claims::Package(id)) => format!("the object claims {} in its packages", model[id].head.name()),
            Ok(Claims::Unreadable(why)) => format!("its packages cannot be read: {why}"),
            // Unlike a refusal, a missing event is no sign of an absent package.
            Ok(Claims::Silent) if excuse.lack == OptionalFeature::Notification => return failure,
            Ok(Claims::Silent | Claims::Others) => {
                let subject = match (excuse.attribute, excuse.lack) {
                    (Some(attribute), _) => model[attribute].head.name(),
                    (None, OptionalFeature::Notification) => &reason.expected,
                    (None, _) => line.step.form.operation.name(model),
                };
                let symptom =
                    if excuse.lack == OptionalFeature::Value { Symptom::OptionalValue } else { Symptom::AbsentPackage };
                return Setback::Judged(
                    Verdict::Skip,
                    Reason::new(symptom, excuse.lack.in_words(subject), &reason.actual),
                );
            }
        };
        Setback::Judged(*verdict, Reason { actual: format!("{}; {remark}", reason.actual), ..reason.clone() })
    }

    /// What an object's `packages` attribute says of these packages.
    fn claims(&mut self, object: &Object, packages: &[Id<Package>]) -> Attempt<Claims> {
        let model = self.model;
        if packages.iter().all(|&id| model[id].head.known_oid().is_none()) {
            return Ok(Claims::Silent);
        }
        let attribute = x721::PACKAGES.oid();
        let reply = self.get(Purpose::Check, object, vec![attribute.clone()])?;
        let Some(listed) = reply.attribute(&attribute).and_then(identifiers) else {
            // X.721 gives the attribute only to an object that has a registered package.
            let has_none = reply.refusal.as_ref().is_some_and(|refusal| refusal.is(CmipError::NoSuchAttribute));
            return Ok(if has_none { Claims::Silent } else { Claims::Unreadable(lack(model, &reply)) });
        };
        let is_listed = |&&id: &&Id<Package>| model[id].head.known_oid().is_some_and(|oid| listed.contains(oid));
        Ok(packages.iter().find(is_listed).map_or(Claims::Others, |&id| Claims::Package(id)))
    }
}

enum Claims {
    /// It lists this one of them.
    Package(Id<Package>),
    /// It lists none of them.
    Others,
    /// There is no such attribute, or it could not list any of them.
    Silent,
    Unreadable(String),
}

/// The members of a `SET OF OBJECT IDENTIFIER`. The model's own copy of X.721 may have lost that syntax.
fn identifiers(octets: &[u8]) -> Option<Vec<Oid>> {
    let members = ber::Reader::new(octets).only().ok()?.children().ok()?;
    members.map(|member| ber::read_oid(&member.ok()?).ok()).collect()
}
