<?xml version="1.0" encoding="UTF-8"?>
<level name="Dusk" backdrop="images/sky.jpg">
  <player image="images/ship.png" x="320" y="300" sound="sounds/laser.wav"/>
  <wall image="images/brick.tga" x="96" y="128"/>
  <pickup image="images/coin.webp" x="480" y="64" sound="sounds/chime.ogg"/>
</level>
