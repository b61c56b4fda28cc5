"""Every choice that makes a flow network, and the two presets."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from footfall.errors import FootfallError


class Settings(BaseModel):
    """A model file stores all of these, so a change of default never alters a stored model."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # Pictures
    encoder: Literal["small", "resnet18", "resnet34"] = "small"
    """The small one is learnt from the site alone. A ResNet starts from ImageNet's weights."""
    stages: tuple[tuple[PositiveInt, PositiveInt], tuple[PositiveInt, PositiveInt]] = (
        (16, 1),
        (48, 2),
    )
    """The small encoder's channels and residual blocks, at strides of 4 and of 8."""
    train_encoder: bool = False
    """Whether a ResNet learns too."""
    picture_size: tuple[PositiveInt, PositiveInt] | None = None
    """Width and height for the encoder. None crops each view to the floor that it sees."""
    person_pixels: PositiveFloat = 64.0
    """Such a view is scaled until a typical person is this tall."""
    band_ratio: Annotated[float, Field(ge=1.2)] | None = 2.0
    """It is split into bands, each with its own scale, whose far end is this many times as distant
    as its near end. None gives the whole view one scale."""
    most_scale: PositiveFloat = 2.0
    most_pixels: PositiveInt = 600_000
    """Of one camera's bands together."""
    neck: tuple[PositiveInt, ...] = (48, 32, 16)
    """Channels of the layers between the encoder and the projection."""

    # Floor
    cell: PositiveFloat = 0.25
    grid_side: PositiveInt | None = None
    """A fixed number of cells a side, which grow until they cover the area and one step's walk."""
    heights: tuple[float, ...] = (0.05, 0.4, 0.85, 1.3, 1.65)
    top_speed: PositiveFloat = 1.85
    """Metres a second that the neighbourhood must cover."""

    # Layers on the floor
    views: Literal["pooled", "stacked"] = "pooled"
    """Pooled views are free in number and order, and are merged before time is."""
    width: PositiveInt = 32
    scales: tuple[PositiveInt, ...] = (1, 2, 4)
    scale_widths: tuple[PositiveInt, ...] = (32, 32)
    dilation: PositiveInt = 1
    head: Literal["matching", "convolution"] = "matching"
    """With pooled views, the flow comes from matching each frame's own occupancy and embedding,
    or from layers that see both frames."""
    head_widths: tuple[PositiveInt, ...] = (16,)
    embedding: PositiveInt = 7
    batch_norm: bool = False
    destinations: bool = True
    """Each move's logit also gets a term from the cell where it ends."""
    flow: bool = True
    """False is the paper's ablation: the last layer gives occupancy itself."""

    # Loss
    squared_weight: float = 3.0
    poisson_weight: float = 1.0
    label_spread: float = 0.16
    """Metres over which a label is spread; 0 marks its one cell."""
    motion_weight: float = 0.0
    """The extra weight where the labels change. At 0, the occupancy's mass counts people."""
    change_weight: float = 30.0
    """Of the squared error in how the occupancy changes between the two frames."""
    cycle_weight: float = 0.5
    mining_weight: float = 40.0
    """A cell's weight grows by this, times the occupancy that is falsely found there on average."""

    # Schedule
    optimiser: Literal["muon", "adamw"] = "muon"
    schedule: Literal["one-cycle", "halving"] = "one-cycle"
    learning_rate: PositiveFloat = 5e-3
    weight_decay: float = 0.05
    gradient_limit: PositiveFloat | None = 100.0
    batch: PositiveInt = 2
    epochs: PositiveInt = 30
    step_limits: tuple[PositiveInt, PositiveInt] | None = (1500, 2000)
    augment: bool = True
    crop: PositiveInt | None = 32
    """Cells a side of the patch of floor that a sample covers; None is all."""
    view_dropout: float = 0.15
    crowding: float = 0.7
    """How often people from other moments are pasted into a sample."""
    pasted: PositiveFloat = 5.0
    """How many are, on average."""
    redressing: float = 0.25
    """How often one is given other colours, as tomorrow's people wear other clothes."""
    turn: float = 20.0
    """Degrees by which a patch may be turned either way."""
    relighting: float = 0.25
    """How often a view is given quite another light: grey, dark, tinted, noisy or blurred."""
    clutter: float = 0.15
    """How often a view is given shadows, and things that were not there."""
    memory: PositiveFloat = 1.8e9
    """Bytes kept of the labelled frames."""

    decoding: Literal["sub-cell", "two-means"] = "sub-cell"
    split_doubt: float = 0.15
    """Taken from the score of each person whom one hill of occupancy is split into."""

    @property
    def frozen_encoder(self) -> bool:
        """The encoder keeps ImageNet's weights."""
        return self.encoder != "small" and not self.train_encoder


FORMAT_1: dict[str, object] = {"band_ratio": None, "most_scale": 1.5, "most_pixels": 800 * 450}
FORMAT_1 |= {"head": "convolution", "optimiser": "adamw"}
"""The values that a model of format 1 had for the settings that it does not store."""

PRESETS = {
    "fast": Settings(),
    "paper": Settings(
        encoder="resnet34",
        train_encoder=True,
        picture_size=(960, 536),
        neck=(),
        cell=0.1,
        grid_side=128,
        heights=(0.0,),
        views="stacked",
        width=256,
        scales=(1, 2, 4, 8),
        scale_widths=(128, 128, 64, 32),
        dilation=2,
        head="convolution",
        head_widths=(32,),
        batch_norm=True,
        destinations=False,
        squared_weight=1.0,
        poisson_weight=0.0,
        label_spread=0.0,
        motion_weight=5.0,
        change_weight=0.0,
        cycle_weight=1.0,
        mining_weight=0.0,
        optimiser="adamw",
        schedule="halving",
        learning_rate=1e-3,
        weight_decay=0.0,
        gradient_limit=None,
        batch=1,
        epochs=120,
        step_limits=None,
        crop=None,
        view_dropout=0.0,
        crowding=0.0,
        relighting=0.0,
        clutter=0.0,
        memory=8e9,
        decoding="two-means",
    ),
}


def choose_preset(preset: str | Settings) -> Settings:
    if isinstance(preset, Settings):
        return preset
    if preset not in PRESETS:
        raise FootfallError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[preset]
