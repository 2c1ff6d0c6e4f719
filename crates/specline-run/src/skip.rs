//! Turns a failure into a skip, if the line needs something optional that the object does not claim to have.
//!
//! For example, `noSuchAction` for an action of a conditional package is a skip. It stays a failure if the object lists
//! that package in its `packages` attribute.

use specline_asn1::{Oid, ber};
use specline_element::CmipError;
use specline_gdmo::{Id, Package, x721};
use specline_procedure::{Excuse, OptionalFeature};

use crate::executor::{Executor, StepError, StepResult};
use crate::read_back::why_unread;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Object, Reason, Symptom, Verdict};

impl Executor<'_> {
    /// Returns a skip if there is an excuse and it holds for the line's object. Otherwise returns the failure.
    pub(crate) fn unless_excused(
        &mut self,
        failure: StepError,
        excuse: Option<Excuse>,
        line: &RunningLine<'_>,
    ) -> StepError {
        let (StepError::Judged(verdict, reason), Some(excuse)) = (&failure, excuse) else { return failure };
        let model = self.model;
        let claims = match &line.object {
            Some(object) => self.claims(object, &excuse.packages),
            None => Ok(PackageClaim::Silent),
        };
        let remark = match claims {
            Err(error) => return error,
            Ok(PackageClaim::Package(id)) => format!("the object claims {} in its packages", model[id].head.name()),
            Ok(PackageClaim::Unreadable(why)) => format!("its packages cannot be read: {why}"),
            // A missing event alone does not show that the package is absent, as a refusal would.
            Ok(PackageClaim::Silent) if excuse.lack == OptionalFeature::Notification => return failure,
            Ok(PackageClaim::Silent | PackageClaim::Others) => {
                let subject = match (excuse.attribute, excuse.lack) {
                    (Some(attribute), _) => model[attribute].head.name(),
                    (None, OptionalFeature::Notification) => &reason.expected,
                    (None, _) => line.step.form.operation.name(model),
                };
                let symptom =
                    if excuse.lack == OptionalFeature::Value { Symptom::OptionalValue } else { Symptom::AbsentPackage };
                let reason = Reason::new(symptom, excuse.lack.in_words(subject), &reason.actual);
                return StepError::Judged(Verdict::Skip, reason);
            }
        };
        StepError::Judged(*verdict, Reason { actual: format!("{}; {remark}", reason.actual), ..reason.clone() })
    }

    /// Reads the object's `packages` attribute, and looks for these packages in it.
    fn claims(&mut self, object: &Object, packages: &[Id<Package>]) -> StepResult<PackageClaim> {
        let model = self.model;
        if packages.iter().all(|&id| model[id].head.known_oid().is_none()) {
            return Ok(PackageClaim::Silent);
        }
        let attribute = x721::PACKAGES.oid();
        let reply = self.get(Purpose::Check, object, vec![attribute.clone()])?;
        let Some(listed) = reply.attribute(&attribute).and_then(identifiers) else {
            // X.721 gives the attribute only to an object that has a registered package.
            let has_none = reply.refusal.as_ref().is_some_and(|refusal| refusal.is(CmipError::NoSuchAttribute));
            return Ok(if has_none {
                PackageClaim::Silent
            } else {
                PackageClaim::Unreadable(why_unread(model, &reply))
            });
        };
        let is_listed = |&&id: &&Id<Package>| model[id].head.known_oid().is_some_and(|oid| listed.contains(oid));
        Ok(packages.iter().find(is_listed).map_or(PackageClaim::Others, |&id| PackageClaim::Package(id)))
    }
}

/// What an object's `packages` attribute says about the packages that would give a missing feature.
enum PackageClaim {
    /// The attribute lists this one of them.
    Package(Id<Package>),
    /// The attribute lists none of them.
    Others,
    /// The object has no such attribute, or none of the packages is registered, so that it could not list them.
    Silent,
    /// The attribute could not be read, for this reason.
    Unreadable(String),
}

/// Decodes a `SET OF OBJECT IDENTIFIER` without the model, whose copy of X.721 may lack that syntax.
fn identifiers(octets: &[u8]) -> Option<Vec<Oid>> {
    let members = ber::Reader::new(octets).only().ok()?.children().ok()?;
    members.map(|member| ber::read_oid(&member.ok()?).ok()).collect()
}
