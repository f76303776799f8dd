//! The things that pass between agents: inputs, data, and what tools can do.

use strum::VariantArray;

use crate::profile::{Confirmation, Data, Input, Permission, Tool};

/// What a tool can do, apart from which tool it is. Delegation passes on this much.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Power {
    permissions: u16,
    pub confirmation: Confirmation,
    pub anywhere: bool,
    pub sandbox: Option<bool>,
}

impl Power {
    pub const OUTSIDE_DELEGATE: Self = Self {
        permissions: 1 << Permission::SendExternal as u16,
        confirmation: Confirmation::Never,
        anywhere: true,
        sandbox: None,
    };

    pub(super) fn permissions(self) -> impl Iterator<Item = Permission> {
        Permission::VARIANTS
            .iter()
            .copied()
            .filter(move |p| self.permissions & 1 << *p as u16 != 0)
    }

    pub(super) fn confirmed(self) -> bool {
        self.confirmation == Confirmation::Always
    }

    pub(super) fn acts(self) -> bool {
        self.permissions().any(Permission::acts)
    }

    pub(super) fn is_way_out(self) -> bool {
        let outward = |p| matches!(p, Permission::SendExternal | Permission::FetchUrl);
        self.anywhere && !self.confirmed() && self.permissions().any(outward)
    }

    /// The most harmful thing that the tool does without a person.
    pub fn worst_alone(self) -> Option<Permission> {
        let harmful = |p: &Permission| {
            p.acts()
                || self.anywhere && matches!(p, Permission::SendExternal | Permission::FetchUrl)
        };
        self.permissions()
            .filter(harmful)
            .max()
            .filter(|_| !self.confirmed())
    }
}

impl From<&Tool> for Power {
    fn from(tool: &Tool) -> Self {
        let bit = |p: &Permission| {
            if *p == Permission::Unknown {
                u16::MAX
            } else {
                1 << *p as u16
            }
        };

        Self {
            permissions: tool
                .permissions
                .iter()
                .map(bit)
                .fold(0, |all, one| all | one),
            confirmation: tool.enforced_confirmation(),
            anywhere: tool.reaches_anywhere(),
            sandbox: tool.sandbox,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trait {
    Input(Input),
    Data(Data),
    Power(Power),
}

impl Trait {
    pub fn is_input(self) -> bool {
        matches!(self, Self::Input(_))
    }

    pub fn is_private(self) -> bool {
        matches!(self, Self::Data(data) if data.is_private())
    }

    pub fn acts(self) -> bool {
        matches!(self, Self::Power(power) if power.acts())
    }

    pub fn acts_alone(self) -> bool {
        matches!(self, Self::Power(power) if power.acts() && !power.confirmed())
    }

    pub fn is_way_out(self) -> bool {
        matches!(self, Self::Power(power) if power.is_way_out())
    }
}
